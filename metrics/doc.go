// Package metrics exports what opaqueid does as Prometheus metrics.
// It is a package of its own so that only programs that import it link Prometheus.
package metrics
