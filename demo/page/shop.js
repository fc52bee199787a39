import { client, get, post, read, Refusal } from "./api.js";
import { attempts } from "./attempts.js";
import { $, element } from "./dom.js";
import { clearExchange, showExchange } from "./xray.js";

const PAGE_SIZE = 5;
const money = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const price = (cents) => money.format(cents / 100);

let products = [];
let nextCursor;

/** Sends a signed request, shows it from both sides, and returns its JSON. */
async function send(story, target, init) {
  const response = await client.fetch(target, init);
  await showExchange(story, target, init, response.clone());
  return read(response);
}

async function logIn() {
  const credentials = Object.fromEntries(new FormData($("#login")));
  await client.setKey(await read(await fetch("/login", post(credentials))));
  await enter();
}

async function enter() {
  const { user } = await get("/me");
  ({ products } = await send("The products are rows 1, 2 and 3 of their table.", "/products"));
  $("#order").product.replaceChildren(...products.map((p) => new Option(`${p.name}, ${price(p.price_cents)}`, p.id)));
  await listNewest();
  showUser(user);
}

async function logOut() {
  showUser(undefined);
  clearExchange();
  await client.clearKey();
}

function showUser(user) {
  $("#user").textContent = user?.name ?? "";
  $("#login").hidden = Boolean(user);
  $("#attempts").disabled = !user;
  for (const node of document.querySelectorAll("#account, .member")) node.hidden = !user;
}

async function placeOrder() {
  const { product, quantity, note } = $("#order").elements;
  const order = { product_id: product.value, quantity: quantity.valueAsNumber, note: note.value || undefined };
  await send("The new order’s key is a snowflake. Only the IDs differ between the two sides.", "/orders", post(order));
  note.value = "";
  await listNewest();
}

async function listNewest() {
  const page = await get(`/orders?limit=${PAGE_SIZE}`);
  $("#orders").replaceChildren();
  appendOrders(page);
}

async function listOlder() {
  appendOrders(await send("The cursor is an ID like any other.", `/orders?limit=${PAGE_SIZE}&cursor=${nextCursor}`));
}

function appendOrders(page) {
  nextCursor = page.next_cursor;
  $("#older").hidden = !nextCursor;
  $("#orders").append(...page.orders.map(orderRow));
}

function orderRow(order) {
  const product = products.find(({ id }) => id === order.product_id);
  const button = element(
    "button",
    "",
    element("b", "number", order.number),
    element("span", "total", price(order.total_cents)),
    element("span", "item", `${order.quantity} × ${product.name}`),
    element("span", "note", order.note ?? ""),
  );
  on(button, "click", () => send("The ID in the path reaches the handler as an integer.", `/orders/${order.id}`), { reveal: true });
  return element("li", "", button);
}

/** Runs one action at a time, and shows its failure. */
async function run(action) {
  if (document.body.ariaBusy === "true") return;
  document.body.ariaBusy = "true";
  $("#error").hidden = true;
  try {
    await action();
  } catch (error) {
    const keyIsSpent = error instanceof Refusal && /^(key_|signature_required)/.test(error.code);
    if (keyIsSpent) await logOut();
    else if ($("#account").hidden) showUser(undefined);
    $("#error").textContent = keyIsSpent ? "Your key no longer works. Log in again." : error.message;
    $("#error").hidden = false;
  } finally {
    document.body.ariaBusy = "false";
  }
}

/** With reveal, the exchange is scrolled into view afterwards: on a phone it is far below. */
function on(node, type, action, { reveal } = {}) {
  node.addEventListener(type, async (event) => {
    event.preventDefault();
    await run(action);
    if (reveal) $("#exchange").scrollIntoView({ block: "nearest" });
  });
}

on($("#login"), "submit", logIn);
on($("#logout"), "click", logOut);
on($("#order"), "submit", placeOrder, { reveal: true });
on($("#older"), "click", listOlder);
for (const [name, attempt] of Object.entries(attempts)) {
  on($(`#${name}`), "click", () => attempt(products[0]).then(listNewest), { reveal: true });
}

clearExchange();
run(async () => ((await client.hasKey()) ? enter() : showUser(undefined)));
