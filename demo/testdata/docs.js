// Presses "Execute" in the Swagger UI, and posts each status and body to the server in apidocs_test.go.
const frame = document.querySelector("iframe");

async function find(selector) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await new Promise((resolve) => setTimeout(resolve, 20))) {
    const element = frame.contentDocument.querySelector(selector);
    if (element) return element;
  }
  throw new Error(`nothing matches ${selector} in: ${frame.contentDocument.body.innerText}`);
}

async function execute(operation, body) {
  const block = `#operations-default-${operation}`;
  (await find(`${block} .opblock-summary-control`)).click();
  await find(`${block} .responses-table .response-col_status`); // the operation has loaded
  if (body) {
    const input = await find(`${block} textarea:not(:empty)`);
    // React ignores a value that is set in the ordinary way.
    Object.getOwnPropertyDescriptor(Object.getPrototypeOf(input), "value").set.call(input, JSON.stringify(body));
    input.dispatchEvent(new Event("input", { bubbles: true }));
    await new Promise((resolve) => setTimeout(resolve, 500));
  }
  (await find(`${block} .execute`)).click();
  const row = `${block} .live-responses-table tbody`;
  return { status: parseInt((await find(`${row} .response-col_status`)).textContent), body: (await find(`${row} pre`)).textContent };
}

const results = [];
try {
  await new Promise((resolve) => Object.assign(frame, { onload: resolve, src: "/docs/" }));
  for (const operation of ["getMe", "login", "listProducts"]) results.push(await execute(operation));
  results.push(await execute("createOrder", { product_id: JSON.parse(results.at(-1).body).products[0].id, quantity: 2 }));
} catch (error) {
  results.push({ body: String(error) });
}
await fetch("/test/report", { method: "POST", body: JSON.stringify(results) });
