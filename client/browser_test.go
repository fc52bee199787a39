package client_test

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/client"
	"github.com/opaqueid/opaqueid/internal/testenv"
)

func TestInChromium(t *testing.T) {
	type result struct {
		Name, Error string
		Done        bool
	}
	results := make(chan result, 1000)
	mux := http.NewServeMux()
	mux.Handle("/src/", http.StripPrefix("/src", http.FileServerFS(client.FS())))
	mux.Handle("/test/", http.FileServer(http.Dir(".")))
	mux.HandleFunc("/report", func(_ http.ResponseWriter, r *http.Request) {
		var reported result
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&reported))
		results <- reported
	})
	exited := openInChromium(t, startAPI(t, mux)+"/test/browser.html?foreign="+startAPI(t, http.NewServeMux()))

	for done := false; !done; {
		select {
		case reported := <-results:
			if done = reported.Done; reported.Name != "" {
				t.Run(reported.Name, func(t *testing.T) { assert.Empty(t, reported.Error) })
			}
		case <-exited:
			t.Fatal("Chromium ended, or timed out, before the page was done")
		}
	}
}

// openInChromium returns a channel that is closed when the browser has ended.
func openInChromium(t *testing.T, url string) <-chan struct{} {
	program := testenv.Program(t, "chromium")
	// Not t.TempDir, which fails the test if a child of the browser is still writing.
	profile := must(os.MkdirTemp("", "chromium"))
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server", "--user-data-dir=" + profile,
		"--host-resolver-rules=MAP insecure.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), scriptTimeout)
	browser := exec.CommandContext(ctx, program, append(args, url)...)
	browser.Cancel = func() error { return browser.Process.Signal(os.Interrupt) }
	browser.WaitDelay = 10 * time.Second
	exited := make(chan struct{})
	require.NoError(t, browser.Start())
	go func() {
		defer close(exited)
		defer cancel()
		_ = browser.Wait()
	}()
	t.Cleanup(func() {
		<-exited
		os.RemoveAll(profile)
	})
	return exited
}
