// The entry of the Streamlit component. Streamlit calls it again whenever the data or the theme changes.

import { App } from "./app.js";

async function request(path, options) {
  const response = await fetch(path, options);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return response;
}

function serverHost({ service, id }) {
  const link = (page, parameters) => `/${page}?${new URLSearchParams({ service, id, ...parameters })}`;
  return {
    link,
    address: () => new URLSearchParams(location.search),
    setAddress(parameters) {
      // The reader may have followed a link while the change was waiting to be written.
      if (location.pathname.endsWith("/replay")) history.replaceState(history.state, "", link("replay", parameters));
    },
    trace: async (traceId) => (await request(`/api/traces/${traceId}`)).json(),
    mark: (finding, mark) =>
      request("/api/marks", {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ finding, mark }),
      }),
  };
}

const mounted = new WeakMap();

export default function ({ parentElement, data }) {
  let { app, data: loaded } = mounted.get(parentElement) ?? {};
  const conversation = data === loaded ? undefined : JSON.parse(new TextDecoder().decode(data));
  if (!conversation) app.render();
  else if (app?.model.service === conversation.service && app.model.id === conversation.id) app.load(conversation);
  else {
    app?.destroy();
    app = new App(parentElement, conversation, serverHost(conversation));
  }
  mounted.set(parentElement, { app, data });
  return () => app.destroy();
}
