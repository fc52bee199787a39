/** @import { Message } from "./message.js" */

/**
 * @param {Response} response
 * @returns {string} Why the signature was refused, or "".
 */
export function refusalCode(response) {
  return (response.status === 401 && response.headers.get("x-refusal-code")) || "";
}

/**
 * @param {Response} response
 * @returns {number | undefined} The server's clock less ours, in seconds, if the refusal gives its time.
 */
export function clockOffset(response) {
  const serverTime = refusalCode(response) ? Number(response.headers.get("x-server-time")) : 0;
  return serverTime > 0 ? serverTime + 0.5 - Date.now() / 1000 : undefined;
}

/** The error, in seconds, that a time in whole seconds and its journey here explain. */
const CLOCK_TOLERANCE = 2;

/**
 * Whether our clock is why the time was refused. A signature that was long on its way may have passed once,
 * and have grown too old by the time that the browser or a proxy sent it again.
 * @param {string} code
 * @param {number} error Of the clock that signed, in seconds.
 * @param {number} elapsed Seconds from signing to the refusal.
 */
export function clockExplains(code, error, elapsed) {
  return Math.abs(error) > CLOCK_TOLERANCE && (code === "signature_in_future" || error > 10 * elapsed);
}

/** @param {Message} message */
export function isIdempotent({ method, headers }) {
  return ["GET", "HEAD", "OPTIONS"].includes(method) || headers.has("idempotency-key") || headers.has("x-idempotency-key");
}

/**
 * Frees the connection of a response that nobody will read.
 * @param {Response} response
 */
export function discard(response) {
  response.body?.cancel().catch(() => {});
}
