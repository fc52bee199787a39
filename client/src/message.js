/** @import { HeldKey } from "./key.js" */

/**
 * A request whose URL and bytes are final, and which can be sent more than once.
 * @typedef {object} Message
 * @property {URL} url
 * @property {string} method
 * @property {Headers} headers
 * @property {BufferSource | null} body
 * @property {RequestInit} options The rest of what fetch takes.
 */

/**
 * Lets Request serialize the body, so that the bytes of a FormData are the ones that get signed.
 * @param {Request} request
 * @param {RequestInit} [init] For the options that a Request does not show, such as Node.js's dispatcher.
 * @returns {Promise<Message>}
 */
export async function toMessage(request, init) {
  const { method, cache, credentials, integrity, keepalive, redirect, referrer, referrerPolicy, signal } = request;
  const mode = request.mode === "navigate" ? "same-origin" : request.mode;
  const body = await bytesOf(request, init?.body);
  return {
    url: new URL(request.url),
    method,
    headers: new Headers(request.headers),
    body: body.byteLength > 0 ? body : null,
    options: { ...init, cache, credentials, integrity, keepalive, mode, redirect, referrer, referrerPolicy, signal },
  };
}

const utf8 = new TextEncoder();

/**
 * Spares the most common requests a trip through a stream.
 * @param {Request} request
 * @param {RequestInit["body"]} given
 * @returns {Promise<ArrayBuffer> | ArrayBuffer | Uint8Array<ArrayBuffer>}
 */
function bytesOf(request, given) {
  if (request.method === "GET") return new ArrayBuffer(0);
  return typeof given === "string" ? utf8.encode(given) : request.arrayBuffer();
}

/**
 * @param {Message} message
 * @returns {RequestInit}
 */
export function toInit({ method, headers, body, options }) {
  return { ...options, method, headers, body };
}

/**
 * Returns the message with a signature in opaqueid's profile of RFC 9421.
 * @param {Message} message
 * @param {HeldKey} key
 * @param {number} now Unix seconds.
 * @returns {Promise<Message>}
 */
export async function signMessage(message, key, now) {
  const { url, body } = message;
  const headers = new Headers(message.headers);
  const components = [
    ["@method", message.method],
    ["@authority", url.host.replace(/:(80|443)$/, "")],
    ["@path", url.pathname],
    ["@query", url.search || "?"],
  ];
  if (body) {
    const type = headers.get("content-type");
    const digest = `sha-256=:${base64(await crypto.subtle.digest("SHA-256", body))}:`;
    headers.set("content-digest", digest);
    if (type !== null) components.push(["content-type", type]);
    components.push(["content-digest", digest]);
  }
  const names = components.map(([name]) => `"${name}"`).join(" ");
  const params = `(${names});created=${Math.floor(now)};keyid="${key.keyid}";nonce="${crypto.randomUUID()}"`;
  const base = [...components, ["@signature-params", params]].map(([name, value]) => `"${name}": ${value}`).join("\n");
  const signature = await crypto.subtle.sign("HMAC", key.hmac, latin1(base));
  headers.set("signature-input", `sig1=${params}`);
  headers.set("signature", `sig1=:${base64(signature)}:`);
  return { ...message, headers };
}

/**
 * A header goes out as one byte for each character, not as UTF-8.
 * @param {string} text
 */
function latin1(text) {
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** @param {ArrayBuffer} bytes */
function base64(bytes) {
  return btoa(String.fromCharCode(...new Uint8Array(bytes)));
}
