package main

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/internal/testenv"
)

// TestProgram builds the real thing, since the library ignores an orchestrator's variables inside a test binary.
func TestProgram(t *testing.T) {
	t.Parallel()
	root, program := t.TempDir(), testenv.Build(t, "demo")
	require.NoError(t, os.CopyFS(filepath.Join(root, "demo", "scripts"), os.DirFS("scripts")))

	demo := func(dir, addr string) *exec.Cmd {
		cmd := exec.Command(program)
		cmd.Dir = filepath.Join(root, dir)
		cmd.Env = append(os.Environ(), "DEMO_ADDR="+addr, "DEMO_DATA=", "KUBERNETES_SERVICE_HOST=127.0.0.1", "GIN_MODE=release")
		return cmd
	}
	// The copied scripts are not told where the data is.
	run := func(name string, args ...string) string {
		cmd := script(t, "", name, args...)
		cmd.Dir = filepath.Join(root, "demo")
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, string(out))
		return string(out)
	}
	start := func(dir string) *testenv.Server {
		addr := testenv.FreeAddr(t)
		server := testenv.StartServer(t, addr, func() *exec.Cmd { return demo(dir, addr) })
		awaitAnswer(t, addr)
		return server
	}

	fromRoot := start(".")
	id := regexp.MustCompile(`ord_\w+`).FindString(run("tour.sh"))
	fromRoot.Kill()

	fromDemo := start("demo")
	out, err := demo(".", fromDemo.Addr).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(out), "go run ./demo -addr 127.0.0.1:8081", "a busy port")
	assert.Contains(t, run("call.sh", "GET", "/orders/"+id), `"id":"`+id, "the order and its ID outlive the process")
}

// awaitAnswer waits until the demo serves, which is later than it listens.
func awaitAnswer(t *testing.T, addr string) {
	t.Helper()
	response, err := http.Get("http://" + addr + "/orders")
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusUnauthorized, response.StatusCode)
}
