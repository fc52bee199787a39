package testenv

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Chromium opens a URL in a headless browser that lasts until the test ends, or for three minutes. It can
// reach only loopback, also under the name insecure.test. The channel closes when the browser has exited.
func Chromium(t testing.TB, url string) <-chan struct{} {
	t.Helper()
	program := Program(t, "chromium")
	// Not t.TempDir, which fails the test if a child of the browser is still writing.
	profile, err := os.MkdirTemp("", "chromium")
	require.NoError(t, err)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server", "--user-data-dir=" + profile,
		"--host-resolver-rules=MAP insecure.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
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
		_ = os.RemoveAll(profile)
	})
	return exited
}
