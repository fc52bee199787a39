// Writes the default blocklist and its licence notice from the pinned package. Run `go generate ./codec`.
import { readFileSync, writeFileSync } from "node:fs";
import { defaultOptions } from "sqids";

const file = (path) => new URL(path, import.meta.url);
const { version } = JSON.parse(readFileSync(file("node_modules/sqids/package.json"), "utf8"));
const licence = readFileSync(file("node_modules/sqids/LICENSE"), "utf8");

writeFileSync(file("../sqids_blocklist.txt"), [...defaultOptions.blocklist].join("\n") + "\n");
writeFileSync(
  file("../sqids_blocklist.LICENSE"),
  `sqids_blocklist.txt is the default blocklist of the npm package sqids ${version}, under this licence:\n\n${licence}`,
);
