// Bareproxy is what the gateway is measured against: an httputil.ReverseProxy that checks and translates nothing.
//
//	bareproxy stock|tuned|dressed ADDRESS UPSTREAM
//
// Stock is the proxy as it comes. Tuned keeps its connections and pools its buffers. Dressed is tuned, and also
// sends the backend headers like the gateway's and has its four standard timeouts.
package main

import (
	"log"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"
)

func main() {
	if len(os.Args) != 4 || !slices.Contains([]string{"stock", "tuned", "dressed"}, os.Args[1]) {
		log.Fatal("usage: bareproxy stock|tuned|dressed ADDRESS UPSTREAM")
	}
	upstream, err := url.Parse(os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: os.Args[2], Handler: httputil.NewSingleHostReverseProxy(upstream)}
	if style := os.Args[1]; style != "stock" {
		tune(server, upstream, style == "dressed")
	}
	log.Fatal(server.ListenAndServe())
}

func tune(server *http.Server, upstream *url.URL, dressed bool) {
	transport := &http.Transport{MaxIdleConnsPerHost: 1024, DisableCompression: true}
	if dressed {
		server.ReadHeaderTimeout, server.IdleTimeout = time.Minute, time.Minute
		transport.ResponseHeaderTimeout, transport.IdleConnTimeout = time.Minute, time.Minute
	}
	server.Handler = &httputil.ReverseProxy{
		Transport: transport, BufferPool: new(bufferPool),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(upstream)
			if r.SetXForwarded(); dressed {
				dress(r.Out.Header)
			}
		},
	}
}

var gatewayHeaders = http.Header{
	"X-Request-Id":         {"01a2f6c0-7b1e-7c3a-9d41-5e8f2a6b7c90"},
	"Traceparent":          {"00-01a2f6c07b1e7c3a9d415e8f2a6b7c90-9d415e8f2a6b7c90-02"},
	"Opaqueid-Signer":      {"web"},
	"Opaqueid-Signer-Kind": {"client"},
}

func dress(header http.Header) {
	for _, name := range []string{"Signature", "Signature-Input", "Content-Digest"} {
		delete(header, name)
	}
	maps.Copy(header, gatewayHeaders)
}

type buffer = [32 << 10]byte

type bufferPool struct{ pool sync.Pool }

func (b *bufferPool) Get() []byte {
	if kept, ok := b.pool.Get().(*buffer); ok {
		return kept[:]
	}
	return new(buffer)[:]
}

func (b *bufferPool) Put(used []byte) { b.pool.Put((*buffer)(used)) }
