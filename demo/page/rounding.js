import { $, element } from "./dom.js";

/** Shows what this browser makes of a snowflake that arrives as a JSON number. */
export function showRounding(source, digits) {
  // What a script would print, or put in its next request.
  const parsed = String(JSON.parse(digits));
  const error = BigInt(parsed) - BigInt(digits);
  let same = 0;
  while (same < digits.length && parsed[same] === digits[same]) same++;

  $("#snowflake-source").textContent = source;
  $("#snowflake").textContent = digits;
  $("#rounded").replaceChildren(parsed.slice(0, same), error ? element("mark", "wrong", parsed.slice(same)) : "");
  const bits = BigInt(digits).toString(2).length;
  const outcome = error ? `Off by ${error < 0 ? -error : error}, and nothing warns you.` : "This one survives by luck; try another.";
  $("#rounding-error").textContent = `${outcome} A number holds 53 bits; this key needs ${bits}. An opaque ID arrives intact.`;
}
