// Usage: node check.js FILE. Fails unless the document is valid, and prints its TypeScript types.
import process from "node:process";
import SwaggerParser from "@apidevtools/swagger-parser";
import openapiTS, { astToString } from "openapi-typescript";
import converter from "swagger2openapi";

const file = process.argv[2];
const local = { resolve: { external: false } };
await SwaggerParser.validate(file, local);

let document = await SwaggerParser.parse(file, local);
if (document.swagger) {
  // openapi-typescript reads only OpenAPI 3.
  document = (await converter.convertObj(document, { patch: true })).openapi;
}
process.stdout.write(astToString(await openapiTS(document, { silent: true })));
