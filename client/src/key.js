/**
 * A signing key: the JSON of the server's IssueKey as it is, or a named client's name and secret.
 * @typedef {object} Key
 * @property {string} keyid
 * @property {string} secret 128 hexadecimal digits.
 * @property {number} [issued] Unix seconds.
 * @property {number} [expires] Unix seconds.
 */

/**
 * A key whose secret scripts can use but not read.
 * @typedef {object} HeldKey
 * @property {string} keyid
 * @property {CryptoKey} hmac
 * @property {number} renewAt Unix seconds: half way through its life.
 */

/** Throws where WebCrypto is missing, as it is on plain HTTP. */
export function requireWebCrypto() {
  if (!globalThis.crypto?.subtle) {
    throw new Error("opaqueid needs HTTPS (or localhost): WebCrypto, which signs requests, is not available here");
  }
}

/**
 * @param {Key} key
 * @returns {Promise<HeldKey>}
 */
export async function importKey(key) {
  requireWebCrypto();
  if (typeof key?.keyid !== "string" || !/^[!#-[\]-~]{1,512}$/.test(key.keyid)) {
    throw new TypeError("opaqueid: the key needs a keyid of ASCII characters with no space, quote or backslash");
  }
  const hex = typeof key.secret === "string" ? key.secret.trim() : "";
  if (!/^[0-9a-f]{128}$/i.test(hex)) {
    throw new TypeError("opaqueid: the key needs a secret of 128 hexadecimal digits, from IssueKey or `opaqueid client-key`");
  }
  const secret = Uint8Array.from({ length: 64 }, (_, i) => parseInt(hex.slice(2 * i, 2 * i + 2), 16));
  return {
    keyid: key.keyid,
    hmac: await crypto.subtle.importKey("raw", secret, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]),
    renewAt: key.issued && key.expires ? (key.issued + key.expires) / 2 : Infinity,
  };
}
