// Runs in three page loads, and posts each result to the server in browser_test.go.
import { createClient } from "../src/index.js";
import { durableSlot } from "../src/storage.js";
import { cases, equal, login, rejects } from "./cases.js";

const query = new URLSearchParams(location.search);
const report = (result) => fetch("/report", { method: "POST", body: JSON.stringify(result) });

async function run(group, tests) {
  for (const [name, test] of Object.entries(tests)) {
    await report({ name: `${group}/${name}`, error: await test().then(() => "", (error) => String(error.stack)) });
  }
}

function load(stage, hostname = location.hostname) {
  query.set("stage", stage);
  location.href = `http://${hostname}:${location.port}${location.pathname}?${query}`;
}

const stages = {
  async first() {
    await run("same origin", cases(location.origin, query.get("foreign")));
    await run("cross origin", cases(query.get("foreign"), location.origin));
    await createClient().setKey(await login(location.origin));
    load("reloaded");
  },

  async reloaded() {
    const api = createClient();
    const link = async (url) => (await api.fetch("/link?" + new URLSearchParams({ url }))).json();
    const firstMessage = (source) =>
      new Promise((resolve, reject) => {
        source.onmessage = (event) => resolve(event.data);
        source.onerror = () => reject(new Error("refused"));
      }).finally(() => source.close());

    await run("reloaded", {
      async "the key is still there"() {
        equal((await (await api.fetch("/echo/")).json()).signer, "ada");
      },
      async "the key cannot be exported"() {
        const held = await durableSlot(location.origin).get();
        equal(Object.keys(held), ["keyid", "hmac", "renewAt"]);
        await rejects(() => crypto.subtle.exportKey("raw", held.hmac), /not extractable/);
      },
      async "signed URLs serve images, EventSource and WebSockets"() {
        await Object.assign(new Image(), { src: await link("/image") }).decode();
        await rejects(() => Object.assign(new Image(), { src: "/image" }).decode(), /EncodingError/);
        equal(await firstMessage(new EventSource(await link("/events"))), "ada");
        equal(await firstMessage(new WebSocket(await link(`ws://${location.host}/socket`))), "ada");
      },
      async "a redirect that comes back from another origin is not signed"() {
        const back = `${query.get("foreign")}/open/redirect/302?to=${location.origin}/echo/`;
        equal((await api.fetch("/redirect/302?to=" + encodeURIComponent(back))).status, 401);
      },
      async "a logout elsewhere holds here"() {
        await createClient().clearKey();
        equal(await api.hasKey(), false);
      },
      async "clearing the site's data is survived"() {
        await api.setKey(await login(location.origin));
        await new Promise((resolve) => (indexedDB.deleteDatabase("opaqueid").onsuccess = resolve));
        equal(await api.hasKey(), false);
      },
    });
    load("insecure", "insecure.test");
  },

  async insecure() {
    await run("plain HTTP", { "says that it needs HTTPS": () => rejects(() => createClient().fetch("/echo/"), /needs HTTPS/) });
    await report({ done: true });
  },
};

await stages[query.get("stage") ?? "first"]().catch((error) => report({ name: "page", error: String(error.stack), done: true }));
