// Package demospec holds the demo's internal OpenAPI document.
package demospec

import _ "embed"

// YAML describes the demo as its handlers see it, with integer IDs.
//
//go:embed openapi.yaml
var YAML string
