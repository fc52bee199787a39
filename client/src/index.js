/** @import { Message } from "./message.js" */
import { importKey, requireWebCrypto } from "./key.js";
import { signMessage, toInit, toMessage } from "./message.js";
import { followRedirects } from "./redirect.js";
import { clockExplains, clockOffset, discard, isIdempotent, refusalCode } from "./refusal.js";
import { createRenewal, unlessAborted } from "./renewal.js";
import { durableSlot, memorySlot } from "./storage.js";

/** @typedef {import("./key.js").Key} Key */

/** @typedef {(input: RequestInfo | URL, init?: RequestInit) => Promise<Response>} Fetch */

/**
 * @typedef {object} Options
 * @property {string | URL} [baseURL] The API's address. Only requests to its origin are signed, and
 *   relative URLs resolve against it. The default is the page's address.
 * @property {Key} [key] A key to hold in memory from the start, such as a service's. Never put one in a bundle.
 * @property {string | URL | ((fetch: Fetch) => Promise<Key | null | undefined>)} [renew] Where to POST
 *   for a new short-lived key, or a function that gets one through the fetch that it is given.
 * @property {boolean} [persist] Whether a browser keeps the key across reloads and tabs. The default is true.
 * @property {Fetch} [fetch] What sends the requests. The default is the global fetch.
 */

/**
 * @typedef {object} Client
 * @property {Fetch} fetch As the global fetch, but signed. Without a key, requests go unsigned.
 * @property {{ adapter: "fetch", env: { fetch: Fetch, FormData: new () => object } }} axios
 *   Options that make axios send through this client.
 * @property {(input: RequestInfo | URL, init?: RequestInit) => Promise<Request>} sign Signs a request without sending it.
 * @property {(key: Key) => Promise<void>} setKey Takes the key from a login.
 * @property {() => Promise<boolean>} hasKey Whether a key is held. It may have expired.
 * @property {() => Promise<void>} clearKey Forgets the key, at logout.
 */

/**
 * Returns a client that signs requests for an opaqueid server.
 * @param {Options} [options]
 * @returns {Client}
 */
export function createClient(options = {}) {
  const { renew, persist = true } = options;
  const origin = originOf(options.baseURL ?? "");
  const baseURL = () => new URL(options.baseURL ?? "", globalThis.location?.href);
  // Taken now, so that an application can make the client's fetch the global one.
  const sendPlain = (options.fetch ?? globalThis.fetch).bind(globalThis);
  const slot = persist && !options.key ? durableSlot(origin) : memorySlot();
  const renewal = renew ? createRenewal(slot, fetchKey) : undefined;
  /** @type {Promise<void> | undefined} */
  let started;
  let offset = 0;
  const now = () => Date.now() / 1000 + offset;

  async function ready() {
    requireWebCrypto();
    await (started ??= options.key && importKey(options.key).then(slot.set));
    return slot;
  }

  const heldKey = async () => (await ready()).get();

  /** @type {(input: RequestInfo | URL, init?: RequestInit) => Request} */
  const toRequest = (input, init) => new Request(input instanceof Request ? input : new URL(input, baseURL()), init);

  /**
   * Sends a message, and once more for each cause of refusal that signing again can cure.
   * @param {Message} message
   * @param {typeof renewal} renewer
   */
  async function sendSigned(message, renewer) {
    let key = await heldKey();
    if (key && now() >= key.renewAt) renewer?.runInBackground(key);

    for (let resigned = false, renewed = false; ; ) {
      const signedWith = offset;
      const sentAt = Date.now();
      const response = await sendPlain(message.url, toInit(key ? await signMessage(message, key, now()) : message));
      const code = refusalCode(response);
      const corrected = clockOffset(response);
      offset = corrected ?? offset;
      // After a redirect, this message has been served and the refusal is of another.
      if (!key || (response.redirected && !isIdempotent(message))) return response;

      if (!resigned && (corrected !== undefined || code === "signature_replayed")) {
        // Unless our clock explains it, the refusal may be of a second copy whose first was served.
        const error = (corrected ?? signedWith) - signedWith;
        if (!isIdempotent(message) && !clockExplains(code, error, (Date.now() - sentAt) / 1000)) return response;
        resigned = true;
      } else if (!renewed && renewer && (code === "key_expired" || code === "key_unknown")) {
        const refused = key;
        await unlessAborted(renewer.run(refused), message.options.signal);
        key = await heldKey();
        if (!key || key.keyid === refused.keyid) return response;
        renewed = true;
      } else {
        return response;
      }
      discard(response);
    }
  }

  /** @type {(renewer: typeof renewal) => Fetch} */
  const fetchWith = (renewer) => async (input, init) => {
    const url = new URL(input instanceof Request ? input.url : input, baseURL());
    if (url.origin !== origin || url.protocol === "blob:") return sendPlain(input instanceof Request ? input : url, init);
    const message = await toMessage(toRequest(input, init), init);
    return followRedirects(message, (hop) => sendSigned(hop, renewer), sendPlain);
  };

  /** @returns {Promise<Key | null | undefined>} */
  async function fetchKey() {
    const send = fetchWith(undefined);
    if (typeof renew === "function") return renew(send);
    const response = await send(renew ?? "", { method: "POST" });
    if (response.ok) return response.json();
    discard(response);
    return undefined;
  }

  const signedFetch = fetchWith(renewal);
  return {
    fetch: signedFetch,
    axios: { adapter: "fetch", env: { fetch: signedFetch, FormData } },
    async sign(input, init) {
      const message = await toMessage(toRequest(input, init), init);
      const key = await heldKey();
      if (!key) throw new Error("opaqueid: there is no key to sign with; call setKey first");
      if (message.url.origin !== origin) throw new Error(`opaqueid: this client signs only for ${origin}`);
      return new Request(message.url, toInit(await signMessage(message, key, now())));
    },
    setKey: async (key) => (await ready()).set(await importKey(key)),
    hasKey: async () => (await heldKey()) !== undefined,
    clearKey: async () => (await ready()).set(undefined),
  };
}

/** @param {string | URL} baseURL */
function originOf(baseURL) {
  const problem = 'opaqueid: baseURL must be the address of the API, such as "https://api.example.com"';
  let url;
  try {
    url = new URL(baseURL, globalThis.location?.href);
  } catch (cause) {
    throw new TypeError(problem, { cause });
  }
  if (!/^https?:$/.test(url.protocol)) throw new TypeError(problem);
  return url.origin;
}
