// Package client holds the JavaScript client, so that a Go server can serve it with no build step.
package client

import (
	"embed"
	"io/fs"
)

//go:embed src/*.js
var files embed.FS

// FS returns the client's ES modules. A page imports "index.js", which imports the others.
func FS() fs.FS {
	modules, _ := fs.Sub(files, "src") // fails only on a malformed name
	return modules
}
