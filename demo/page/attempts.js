// Requests that the middleware must refuse. A signer may send ten different bad IDs before it is throttled.
// The two here never vary, so the buttons can be pressed any number of times.
import { client, post, read } from "./api.js";
import { showExchange } from "./xray.js";

const ask = async (story, target) => showExchange(story, target, undefined, await client.fetch(target));

export const attempts = {
  raw: () => ask("Product 1 exists, but a client cannot name it by its integer, or count up from it.", "/products/1"),

  guess({ id }) {
    const neighbour = id.slice(0, -1) + (id.endsWith("0") ? "1" : "0");
    return ask("This is a good ID but for its last digit. One guess in 2⁶⁴ would decrypt.", `/products/${neighbour}`);
  },

  async replay({ id }) {
    const order = post({ product_id: id, quantity: 1, note: "Sent twice, placed once" });
    const signed = await client.sign("/orders", order);
    await read(await fetch(signed.clone()));
    await showExchange("The first copy placed an order. This is the second, byte for byte.", "/orders", order, await fetch(signed));
  },

  async tamper({ id }) {
    const signed = await client.sign("/orders", post({ product_id: id, quantity: 1 }));
    const changed = post({ product_id: id, quantity: 99 });
    const response = await fetch(new Request(signed, { body: changed.body }));
    await showExchange("It was signed for a quantity of 1, and changed on the way.", "/orders", changed, response);
  },
};
