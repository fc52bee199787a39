package metrics_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/opaqueid/opaqueid"
	"github.com/opaqueid/opaqueid/metrics"
)

func ExampleEvents() {
	key := []byte("an example key; `opaqueid keygen` makes real ones")
	registry, events := prometheus.NewRegistry(), metrics.NewEvents()
	registry.MustRegister(events)

	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.Use(opaqueid.Middleware(key, opaqueid.OnEvent(events.Count), opaqueid.Bypass("/metrics")))
	router.GET("/orders/:id", func(*gin.Context) {})
	router.GET("/metrics", gin.WrapH(promhttp.HandlerFor(registry, promhttp.HandlerOpts{})))

	var page *httptest.ResponseRecorder
	for _, target := range []string{"/orders/1", "/orders/2", "/wp-admin", "/metrics"} {
		page = httptest.NewRecorder()
		router.ServeHTTP(page, httptest.NewRequest(http.MethodGet, target, nil))
	}
	_, samples, _ := strings.Cut(page.Body.String(), "counter\n")
	fmt.Print(samples)
	// Output:
	// opaqueid_events_total{code="signature_required",outcome="refused",route=""} 1
	// opaqueid_events_total{code="signature_required",outcome="refused",route="GET /orders/:id"} 2
}
