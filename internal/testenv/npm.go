package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// NodeWith returns the path of Node.js, once the npm packages of a folder in the repository are installed.
func NodeWith(t testing.TB, folder string) string {
	t.Helper()
	node := Program(t, "node")
	if _, err := os.Stat(filepath.Join(Root(), folder, "node_modules")); err != nil {
		Missing(t, "needs npm packages: run `npm ci --prefix "+folder+"`")
	}
	return node
}
