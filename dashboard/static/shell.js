// Gives the pages' plain HTML its behaviour: links that need no reload, and the buttons that mark a finding.

const opensElsewhere = (event) => event.button || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;

function follow(link) {
  const changesPage = link.pathname !== location.pathname;
  // Streamlit reruns on `popstate` with the page and query of the new address, as it does for the back button.
  history.pushState({}, "", link.href);
  dispatchEvent(new PopStateEvent("popstate"));
  if (changesPage || "top" in link.dataset) document.querySelector('[data-testid="stMain"]')?.scrollTo(0, 0);
}

export default function ({ setTriggerValue }) {
  function onClick(event) {
    if (event.defaultPrevented || opensElsewhere(event)) return;
    const target = event.composedPath().find((node) => node.matches?.("a[data-nav], button[data-finding]"));
    if (!target) return;
    event.preventDefault();
    if (target.matches("a")) follow(target);
    else setTriggerValue("mark", { finding: target.dataset.finding, mark: target.dataset.mark ?? null });
  }
  document.addEventListener("click", onClick);
  return () => document.removeEventListener("click", onClick);
}
