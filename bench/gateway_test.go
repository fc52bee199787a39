package bench

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/cmd/opaqueid/gateway"
)

const shopDocument = `
openapi: 3.0.3
info: {title: Shop, version: "1"}
paths:
  /orders:
    get:
      responses: &orders
        "200":
          description: Orders.
          content: &content
            application/json:
              schema:
                properties:
                  id: {type: integer}
                  user_id: {type: integer}
                  items: {type: array, items: {properties: {id: {type: integer}, product_id: {type: integer}}}}
    post:
      requestBody: {content: *content}
      responses: *orders
  /orders/{id}:
    get:
      parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
      responses: *orders
`

// BenchmarkGateway times signed requests through the gateway beside a bare ReverseProxy with the same transport
// and buffers, which gets unsigned requests or, as bare-signed, signed ones that it merely passes on. The client
// and the backend share the machine.
func BenchmarkGateway(b *testing.B) {
	document := filepath.Join(b.TempDir(), "openapi.yaml")
	require.NoError(b, os.WriteFile(document, []byte(shopDocument), 0o600))
	backend := httptest.NewServer(newShop())
	defer backend.Close()
	g, err := gateway.New(b.Context(), gateway.Config{Upstream: backend.URL, OpenAPI: gateway.Path(document)},
		gateway.Environment{Keys: gateway.Keys{Master: guardKey}, Getenv: os.Getenv, Log: io.Discard})
	require.NoError(b, err)
	defer g.Close()

	postOrder := func(s side) call {
		return call{http.MethodPost, "/orders", "application/json", s.json(marshal(b, newOrders(1)))}
	}
	for _, c := range []struct {
		name string
		call func(side) call
	}{{"get-1", getOrder}, {"post-1", postOrder}, {"get-100", listOrders}} {
		b.Run(c.name+"/opaqueid", func(b *testing.B) { serveOverLoopback(b, g, c.call(guardedSide(b, newGuard(b))), newSigner(b)) })
		b.Run(c.name+"/bare", func(b *testing.B) { serveOverLoopback(b, g.BareProxy(), c.call(bareSide), nil) })
		b.Run(c.name+"/bare-signed", func(b *testing.B) { serveOverLoopback(b, g.BareProxy(), c.call(bareSide), newSigner(b)) })
	}
}
