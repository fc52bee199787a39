// Checked by tsc and never run: the types must fit where applications put them.
import axios from "axios";
import { createClient, type Client, type Key } from "../src/index.js";

const api: Client = createClient({ renew: async (send) => (await send("/session")).json() as Promise<Key> });
export const replacement: typeof fetch = api.fetch;
export const instance = axios.create({ baseURL: "/api", ...api.axios });

// @ts-expect-error a key needs its secret
api.setKey({ keyid: "web" });
