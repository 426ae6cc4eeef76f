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
    setAddress: (parameters) => history.replaceState(history.state, "", link("replay", parameters)),
    trace: async (traceId) => (await request(`/api/traces/${traceId}`)).json(),
    mark: (finding, mark) =>
      request("/api/marks", {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ finding, mark }),
      }),
  };
}

const apps = new WeakMap();

export default function ({ parentElement, data }) {
  const conversation = JSON.parse(new TextDecoder().decode(data));
  let app = apps.get(parentElement);
  if (app?.model.service === conversation.service && app.model.id === conversation.id) {
    app.load(conversation);
  } else {
    app?.destroy();
    app = new App(parentElement, conversation, serverHost(conversation));
    apps.set(parentElement, app);
  }
  return () => app.destroy();
}
