package testenv

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// Build compiles the command in a folder of the repository, and returns the program's path.
func Build(t testing.TB, folder string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), filepath.Base(folder)+".exe") // Windows needs the ending
	run(t, exec.Command("go", "build", "-C", filepath.Join(Root(), folder), "-buildvcs=false", "-o", program, "."))
	return program
}
