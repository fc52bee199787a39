package bench

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/opaqueid/opaqueid/sign"
)

// BenchmarkLoopback times requests to a real server from 16 connections. The client shares the machine, and
// signs off the clock.
func BenchmarkLoopback(b *testing.B) {
	for _, c := range []struct {
		name string
		call func(side) call
	}{{"get-1", getOrder}, {"get-100", listOrders}} {
		b.Run(c.name+"/opaqueid", func(b *testing.B) {
			guard := newGuard(b)
			serveOverLoopback(b, newShop(guard.Handler()), c.call(guardedSide(b, guard)), newSigner(b))
		})
		b.Run(c.name+"/bare", func(b *testing.B) { serveOverLoopback(b, newShop(), c.call(bareSide), nil) })
	}
}

func serveOverLoopback(b *testing.B, router http.Handler, c call, signer *sign.Signer) {
	const connections, batch = 16, 4096
	server := httptest.NewServer(router)
	defer server.Close()
	transport := &http.Transport{MaxIdleConnsPerHost: connections}
	defer transport.CloseIdleConnections()

	for left := b.N; left > 0; left -= batch {
		b.StopTimer()
		requests := make(chan *http.Request, batch)
		for range min(left, batch) {
			requests <- c.request(b, server.URL, signer)
		}
		close(requests)
		b.StartTimer()
		var group sync.WaitGroup
		for range connections {
			group.Go(func() {
				for r := range requests {
					response, err := transport.RoundTrip(r)
					if err != nil || response.StatusCode != http.StatusOK {
						b.Error(response, err)
						return
					}
					_, _ = io.Copy(io.Discard, response.Body)
					_ = response.Body.Close()
				}
			})
		}
		group.Wait()
	}
}
