// Uses the page in a frame, as a desktop and as a phone, and posts each result to the server in page_test.go.
const frame = document.querySelector("iframe");
const $ = (selector) => frame.contentDocument.querySelector(selector);
const all = (selector) => [...frame.contentDocument.querySelectorAll(selector)];
const text = (selector) => $(selector).textContent;
const visible = (selector) => $(selector).checkVisibility();
const report = (result) => fetch("/test/report", { method: "POST", body: JSON.stringify(result) });

function equal(got, want) {
  if (JSON.stringify(got) !== JSON.stringify(want)) throw new Error(`got ${JSON.stringify(got)}, want ${JSON.stringify(want)}`);
}

function match(got, pattern) {
  if (!pattern.test(got)) throw new Error(`${JSON.stringify(got)} does not match ${pattern}`);
}

async function idle() {
  while ($("body").ariaBusy !== "false") await new Promise((resolve) => setTimeout(resolve, 5));
}

async function load() {
  await new Promise((resolve) => Object.assign(frame, { onload: resolve, src: "/" }));
  await idle();
}

async function press(selector) {
  equal([selector, visible(selector), $(selector).matches(":enabled")], [selector, true, true]);
  $(selector).click();
  await idle();
}

async function logIn(name, password) {
  $("[name=name]").value = name;
  $("[name=password]").value = password;
  await press("#login button");
}

const NOTE = `<img src=x> "id": 7, \\ ${"w".repeat(150)}`;

const steps = (user) => ({
  async "a wrong password is refused"() {
    await load();
    await logIn(user, "wrong");
    match(text("#error"), /password is wrong/);
    equal([visible("#error"), visible("#order")], [true, false]);
  },

  async "logging in shows no other user's orders"() {
    await logIn(user, "demo");
    equal([text("#user"), visible("#error"), visible("#login"), all("#orders li").length], [user, false, false, 0]);
  },

  async "an order shows from both sides"() {
    $("[name=product]").selectedIndex = 1;
    $("[name=note]").value = NOTE;
    await press("#order button");
    equal(text("#verdict"), "201 Created");
    match(text("#browser .request"), /"product_id": "prd_\w{26}"/);
    match(text("#handler .request"), /"product_id": 2,/);
    match(text("#browser .response"), /"id": "ord_\w{26}"/);
    match(text("#handler .response"), /"id": \d{19},/);
    match(text("#orders .number"), /^ORD-\d{8}-\d{8}$/);
    equal(text("#orders .total"), "$98.00");
  },

  async "a note stays text"() {
    equal([text("#orders .note"), JSON.parse(text("#browser .response")).note, all("main img").length], [NOTE, NOTE, 0]);
  },

  async "nothing is wider than the screen"() {
    equal(all("html, .card, pre").filter((node) => node.scrollWidth > node.clientWidth).map((node) => node.outerHTML), []);
  },

  async "the order's snowflake is rounded"() {
    await press("#orders button");
    const snowflake = text("#snowflake");
    equal([text("#handler .request"), text("#rounded")], [`GET /orders/${snowflake}`, String(Number(snowflake))]);
  },

  async "each attempt is refused, past the throttle's budget too"() {
    const verdicts = { raw: "404 raw_id", guess: "404 invalid_id", replay: "401 signature_replayed", tamper: "401 digest_mismatch" };
    for (let round = 0; round < 6; round++) {
      for (const [button, verdict] of Object.entries(verdicts)) {
        await press(`#${button}`);
        equal([text("#verdict"), visible("#error")], [verdict, false]);
        match(text("#handler .request"), /no handler ran/);
      }
    }
  },

  async "the login outlives a reload, and older orders load"() {
    await load();
    equal(all("#orders li").length, 5);
    await press("#older");
    match(text("#browser .request"), /cursor=ord_\w{26}$/);
    match(text("#handler .request"), /cursor=\d{19}$/);
    equal([all("#orders li").length, visible("#older")], [7, false]);
  },

  async "logging out outlives a reload"() {
    await press("#logout");
    equal(all(".side mark").length, 0);
    await load();
    equal([visible("#login"), visible("#order")], [true, false]);
  },

  async "a key that the server does not know leads back to the login"() {
    await logIn(user, "demo");
    const { createClient } = await import("/client/index.js");
    await createClient().setKey(await (await fetch("/test/foreign-key")).json());
    await press("#raw");
    match(text("#error"), /Log in again/);
    equal(visible("#login"), true);
  },
});

for (const [device, width, user] of [["desktop", 1280, "alice"], ["phone", 320, "bob"]]) {
  frame.width = width;
  for (const [name, step] of Object.entries(steps(user))) {
    await report({ name: `${device}/${name}`, error: await step().then(() => "", (error) => String(error.stack)) });
  }
}
await report({ done: true });
