// Package openapi works in both directions between an application's OpenAPI document and opaqueid's rules.
//
// The internal document describes the API as its handlers see it, with integer IDs. [Load] reads one, in
// OpenAPI 3.0, 3.1 or Swagger 2.0, as JSON or YAML. [API.Options] gives the middleware the rules that follow
// from its types and its x-opaque-id marks. [API.Public] writes the document that clients need, by those
// same rules.
//
// Nothing is fetched: each $ref must point into the document itself.
package openapi
