// The entry of the offline report: the data is in the file, and the position is in the address's fragment.

import { readAddress } from "./address.js";
import { App } from "./app.js";

const embedded = (id) => JSON.parse(document.getElementById(id).textContent);
let traces;

const host = {
  address: () => new URLSearchParams(location.hash.slice(1)),
  setAddress: (parameters) => history.replaceState(null, "", `#${new URLSearchParams(parameters)}`),
  trace: async (id) => (traces ??= embedded("traces"))[id] ?? [],
};

const app = new App(document.body, embedded("conversation"), host);
addEventListener("hashchange", () => app.set(readAddress(app.model, host.address())));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => app.render());
