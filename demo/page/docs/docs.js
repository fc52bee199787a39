import { client } from "/page/api.js";

// The key is the shop's too, so a login on either page serves both.
async function signedFetch(url, init) {
  const response = await client.fetch(url, init);
  if (response.ok && new URL(url, location).pathname === "/login") await client.setKey(await response.clone().json());
  return response;
}

window.SwaggerUIBundle({
  dom_id: "#swagger-ui",
  url: "/openapi.json",
  tryItOutEnabled: true,
  requestInterceptor: (request) => Object.assign(request, { userFetch: signedFetch }),
  // A signature cannot be typed in, and the curl command that the page shows would lack one.
  plugins: [() => ({ components: { authorizeBtn: () => null, authorizeOperationBtn: () => null, curl: () => null } })],
});
