package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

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

	exited := testenv.Chromium(t, server.URL+"/test/drive.html")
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
