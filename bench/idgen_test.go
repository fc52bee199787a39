package bench

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bwmarrin/snowflake"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/idgen"
	"github.com/opaqueid/opaqueid/store"
)

// Every generator here is on the embedded store, and so syncs each grant to disk.

// minter mints n IDs.
type minter func(n int)

func readySnowflake(b *testing.B, c idgen.SnowflakeConfig) *idgen.Snowflake {
	c.Store = store.NewDir(b.TempDir())
	s, err := idgen.NewSnowflake(c)
	require.NoError(b, err)
	b.Cleanup(func() { _ = s.Close() })
	require.NoError(b, s.Ready(b.Context()))
	return s
}

func readySegments(b *testing.B, c idgen.SegmentsConfig) *idgen.Segments {
	c.Store, c.Tag = store.NewDir(b.TempDir()), "orders"
	require.NoError(b, idgen.StartSegments(b.Context(), c.Store, c.Tag, 1))
	s, err := idgen.NewSegments(c)
	require.NoError(b, err)
	b.Cleanup(func() { _ = s.Close() })
	require.NoError(b, s.Ready(b.Context()))
	return s
}

func snowflakeMinter(b *testing.B, s *idgen.Snowflake) minter {
	return func(n int) {
		for range n {
			if _, err := s.NewID(context.Background()); err != nil {
				b.Error(err)
				return
			}
		}
	}
}

func segmentsMinter(b *testing.B, s *idgen.Segments) minter {
	return func(n int) {
		for range n {
			if _, err := s.NewID(context.Background()); err != nil {
				b.Error(err)
				return
			}
		}
	}
}

func bwmarrinMinter(b *testing.B) minter {
	node, err := snowflake.NewNode(1)
	require.NoError(b, err)
	return func(n int) {
		for range n {
			node.Generate()
		}
	}
}

// onOneAndAllCores runs a benchmark with one goroutine, and with one for each core.
func onOneAndAllCores(b *testing.B, run func(b *testing.B, goroutines int)) {
	b.Run("one-goroutine", func(b *testing.B) { run(b, 1) })
	b.Run("all-cores", func(b *testing.B) { run(b, runtime.GOMAXPROCS(0)) })
}

// spread shares n IDs among goroutines.
func (mint minter) spread(n, goroutines int) {
	var all sync.WaitGroup
	for i := range goroutines {
		all.Go(func() { mint((n + i) / goroutines) })
	}
	all.Wait()
}

// BenchmarkSnowflakeBurst times each ID of a million, from a generator that has been idle.
func BenchmarkSnowflakeBurst(b *testing.B) {
	const burst = 1_000_000
	onOneAndAllCores(b, func(b *testing.B, goroutines int) {
		bursts := func(b *testing.B, fresh func() minter) {
			for b.Loop() {
				b.StopTimer()
				mint := fresh()
				b.StartTimer()
				mint.spread(burst, goroutines)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/burst, "ns/op")
		}
		b.Run("opaqueid", func(b *testing.B) {
			bursts(b, func() minter { return snowflakeMinter(b, readySnowflake(b, idgen.SnowflakeConfig{})) })
		})
		b.Run("bwmarrin", func(b *testing.B) { bursts(b, func() minter { return bwmarrinMinter(b) }) })
	})
}

// BenchmarkSnowflakeSustained starts once the lead is used up. The layout's limit is 4.096 million a second.
func BenchmarkSnowflakeSustained(b *testing.B) {
	const batch = 1_000_000
	onOneAndAllCores(b, func(b *testing.B, goroutines int) {
		sustain := func(b *testing.B, mint minter) {
			for b.Loop() {
				mint.spread(batch, goroutines)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/batch, "ns/op")
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "M-IDs/s")
		}
		b.Run("opaqueid", func(b *testing.B) {
			s := readySnowflake(b, idgen.SnowflakeConfig{})
			mint := snowflakeMinter(b, s)
			for i := 0; i < 200 && s.Stats().Waits == 0; i++ {
				mint(100_000)
			}
			sustain(b, mint)
		})
		b.Run("bwmarrin", func(b *testing.B) { sustain(b, bwmarrinMinter(b)) })
	})
}

// BenchmarkSegmentID starts from the default step, so the time includes the waits while the step grows.
func BenchmarkSegmentID(b *testing.B) {
	onOneAndAllCores(b, func(b *testing.B, goroutines int) {
		b.Run("opaqueid", func(b *testing.B) {
			mint := segmentsMinter(b, readySegments(b, idgen.SegmentsConfig{}))
			b.ResetTimer()
			mint.spread(b.N, goroutines)
		})
		b.Run("atomic-add", func(b *testing.B) {
			var counter atomic.Int64
			minter(func(n int) {
				for range n {
					counter.Add(1)
				}
			}).spread(b.N, goroutines)
		})
	})
}

// BenchmarkIDLatency times single calls, at a million a second, with grants so short that many are renewed meanwhile.
func BenchmarkIDLatency(b *testing.B) {
	onOneAndAllCores(b, func(b *testing.B, goroutines int) {
		b.Run("snowflake/opaqueid", func(b *testing.B) {
			s := readySnowflake(b, idgen.SnowflakeConfig{MaxGrant: 200 * time.Millisecond})
			reportLatency(b, snowflakeMinter(b, s), goroutines)
			b.ReportMetric(float64(s.Stats().Grants-1), "renewals")
		})
		b.Run("snowflake/bwmarrin", func(b *testing.B) { reportLatency(b, bwmarrinMinter(b), goroutines) })
		b.Run("segments/opaqueid", func(b *testing.B) {
			s := readySegments(b, idgen.SegmentsConfig{Step: 100_000, MaxStep: 100_000})
			reportLatency(b, segmentsMinter(b, s), goroutines)
			b.ReportMetric(float64(s.Stats().Grants-1), "renewals")
			b.ReportMetric(float64(s.Stats().Waits-1), "stalls")
		})
	})
}

func reportLatency(b *testing.B, mint minter, goroutines int) {
	var (
		mu    sync.Mutex
		times []time.Duration
	)
	minter(func(n int) {
		mine, began := make([]time.Duration, n), time.Now()
		for i := range mine {
			if i%1000 == 0 {
				time.Sleep(time.Duration(i*goroutines)*time.Microsecond - time.Since(began))
			}
			start := time.Since(began)
			mint(1)
			mine[i] = time.Since(began) - start
		}
		mu.Lock()
		defer mu.Unlock()
		times = append(times, mine...)
	}).spread(b.N, goroutines)
	b.StopTimer()
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(times[len(times)/2]), "p50-ns")
	b.ReportMetric(float64(times[int(float64(len(times))*0.9999)]), "p99.99-ns")
	b.ReportMetric(float64(times[len(times)-1]), "max-ns")
}

// BenchmarkOrderNumber has no peer. With step 1 it is one synced write; with a large step, mostly FF1.
func BenchmarkOrderNumber(b *testing.B) {
	for name, step := range map[string]int64{"step-1": 1, "step-100000": 100_000} {
		b.Run(name+"/opaqueid", func(b *testing.B) {
			numbers, err := idgen.NewOrderNumbers(idgen.OrderNumbersConfig{
				Store: store.NewDir(b.TempDir()), Key: make([]byte, 32), Prefix: "ORD", Zone: time.UTC, Digits: 10, Step: step,
			})
			require.NoError(b, err)
			defer numbers.Close()
			for b.Loop() {
				if _, err := numbers.Next(context.Background()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
