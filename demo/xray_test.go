package main

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestXrayIsForTheRequestsOwnerAlone(t *testing.T) {
	s := openShop(t)
	target := "/xray/" + s.place(t, "alice").Header().Get("X-Request-Id")

	seen := decode[xray](t, s.as(t, "alice").Get(target), http.StatusOK)
	assert.Equal(t, `{"product_id":2,"quantity":3}`, seen.Request)
	assert.Contains(t, seen.Response, `"user_id":1,`)

	assert.Equal(t, http.StatusNotFound, s.as(t, "bob").Get(target).Code)
	unsigned := httptest.NewRecorder()
	s.Config.Handler.ServeHTTP(unsigned, httptest.NewRequest("GET", target, nil))
	assert.Equal(t, http.StatusUnauthorized, unsigned.Code)
}
