import test from "node:test";
import { createClient } from "../src/index.js";
import { cases, equal } from "./cases.js";

const { BASE_URL: baseURL, FOREIGN_URL: foreignURL, CLIENT_SECRET: secret } = process.env;

for (const [name, run] of Object.entries(cases(baseURL, foreignURL))) test(name, run);

const service = (options) => createClient({ baseURL, key: { keyid: "web", secret }, ...options });

test("takes a named client's secret as it was pasted", async () => {
  const api = service({ key: { keyid: "web", secret: secret.toUpperCase() + "\r\n" } });
  equal((await (await api.fetch("/echo/")).json()).signer, "web");
});

test("keeps credentials from another origin, and signs nothing that it sends back", async () => {
  const authorized = [];
  const api = service({ fetch: (url, init) => (authorized.push(init.headers.has("authorization")), fetch(url, init)) });
  const back = `${foreignURL}/open/redirect/302?to=${baseURL}/echo/`;
  const response = await api.fetch("/redirect/302?to=" + encodeURIComponent(back), { headers: { Authorization: "Bearer x" } });
  equal([(await response.json()).code, authorized], ["signature_required", [true, false]]);
});
