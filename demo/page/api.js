import { createClient } from "/client/index.js";

/** Its fetch signs each request with the key from the login. */
export const client = createClient();

/** Returns the options with which fetch sends a value as JSON. */
export const post = (value) => ({
  method: "POST",
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(value),
});

/** An answer of 400 or more. */
export class Refusal extends Error {
  constructor({ code, detail }) {
    super(detail);
    this.code = code;
  }
}

/** Returns a response's JSON, or throws its refusal. */
export async function read(response) {
  const value = await response.json();
  if (!response.ok) throw new Refusal(value);
  return value;
}

export const get = async (target) => read(await client.fetch(target));
