package main

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/internal/testenv"
)

func TestPageInChromium(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	foreignKey, err := openShop(t).guard.IssueKey("alice")
	require.NoError(t, err)

	type result struct {
		Name, Error string
		Done        bool
	}
	results := make(chan result, 100)
	mux := http.NewServeMux()
	mux.Handle("/", s.Config.Handler)
	mux.Handle("/test/", http.StripPrefix("/test", http.FileServer(http.Dir("testdata"))))
	mux.HandleFunc("/test/foreign-key", func(w http.ResponseWriter, _ *http.Request) {
		assert.NoError(t, json.NewEncoder(w).Encode(foreignKey))
	})
	mux.HandleFunc("/test/report", func(_ http.ResponseWriter, r *http.Request) {
		var reported result
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&reported))
		results <- reported
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	exited := openInChromium(t, server.URL+"/test/drive.html")
	for done := false; !done; {
		select {
		case reported := <-results:
			if done = reported.Done; !done {
				t.Run(reported.Name, func(t *testing.T) { assert.Empty(t, reported.Error) })
			}
		case <-exited:
			t.Fatal("Chromium ended, or timed out, before the page was done")
		}
	}
	assert.Equal(t, 2*(1+6), s.countOrders(t), "each user places one order by the form, and one for each replay")
}

// openInChromium returns a channel that is closed when the browser has ended.
func openInChromium(t *testing.T, url string) <-chan struct{} {
	program := testenv.Program(t, "chromium")
	// Not t.TempDir, which fails the test if a child of the browser is still writing.
	profile, err := os.MkdirTemp("", "chromium")
	require.NoError(t, err)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server", "--user-data-dir=" + profile,
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	browser := exec.CommandContext(ctx, program, append(args, url)...)
	browser.Cancel = func() error { return browser.Process.Signal(os.Interrupt) }
	browser.WaitDelay = 10 * time.Second
	require.NoError(t, browser.Start())
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = browser.Wait()
	}()
	t.Cleanup(func() {
		<-exited
		os.RemoveAll(profile)
	})
	return exited
}
