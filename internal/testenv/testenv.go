// Package testenv gives tests what lies outside the repository: public test files, programs and servers.
// Whatever is missing skips the test, or fails it under CI=true.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Missing skips the test for lack of what the message names, or fails it under CI=true.
func Missing(t testing.TB, message string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(message)
	}
	t.Skip(message)
}

// Root returns the repository's root directory.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Shared returns a public test file from the folder "shared" beside the repository.
func Shared(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(Root(), "..", "shared", name))
	if err != nil {
		Missing(t, "needs the public test file ../shared/"+name)
	}
	return data
}

// Program returns the path of a program on PATH, or else the last match of the given glob patterns.
func Program(t testing.TB, name string, globs ...string) string {
	t.Helper()
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	for _, glob := range globs {
		if paths, _ := filepath.Glob(glob); len(paths) > 0 {
			return paths[len(paths)-1]
		}
	}
	Missing(t, "needs the program "+name)
	return ""
}
