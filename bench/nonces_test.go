package bench

import (
	"crypto/rand"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/internal/testenv"
	"github.com/opaqueid/opaqueid/store"
	"github.com/opaqueid/opaqueid/store/redisstore"
	"github.com/opaqueid/opaqueid/store/storetest"
)

// BenchmarkMemoryNoncesWindow claims 50,000 nonces a second for three windows of simulated time,
// each dated as far ahead as allowed. live-MB is what the store holds at the end; peak-MB is the
// most heap in use at the end of any second, garbage included.
func BenchmarkMemoryNoncesWindow(b *testing.B) {
	const rate, seconds = 50_000, 3 * 66
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / 1e6
	}
	// The same values under another keyid each second, so that the benchmark makes no garbage of its own.
	values := make([]string, rate)
	for i := range values {
		values[i] = rand.Text()
	}
	for _, accounts := range []int{1, rate} {
		b.Run("accounts="+strconv.Itoa(accounts), func(b *testing.B) {
			var live, peak float64
			for b.Loop() {
				runtime.GC()
				before, start, ctx := heap(), time.Now().Unix(), b.Context()
				nonces := store.NewMemoryNonces(store.MemoryConfig{})
				for now := start; now < start+seconds; now++ {
					nonce := store.Nonce{KeyID: rand.Text(), Created: now + 5, Expires: now + 65, Now: now, Latest: now + 5}
					for i, value := range values {
						nonce.Value, nonce.Account = value, values[i%accounts]
						if err := nonces.Claim(ctx, nonce); err != nil {
							b.Fatal(err)
						}
					}
					peak = max(peak, heap()-before)
				}
				runtime.GC()
				live = heap() - before
				runtime.KeepAlive(nonces)
			}
			b.ReportMetric(live, "live-MB")
			b.ReportMetric(peak, "peak-MB")
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rate*seconds), "ns/claim")
		})
	}
}

// BenchmarkRedisNonces sets the batching store beside one SET NX for each request.
func BenchmarkRedisNonces(b *testing.B) {
	client := redis.NewClient(&redis.Options{Addr: testenv.Redis(b).Addr})
	defer client.Close()
	nonces, err := redisstore.NewNonces(b.Context(), client, redisstore.NoncesConfig{PerAccount: 1 << 30})
	require.NoError(b, err)

	run := func(name string, claim func(store.Nonce) error) {
		b.Run("callers=1/"+name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, claim(storetest.NewNonce("web")))
			}
		})
		b.Run("callers=256/"+name, func(b *testing.B) {
			b.SetParallelism(max(1, 256/runtime.GOMAXPROCS(0)))
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if err := claim(storetest.NewNonce("web")); err != nil {
						b.Error(err)
						return
					}
				}
			})
		})
	}
	ctx := b.Context()
	run("opaqueid", func(n store.Nonce) error { return nonces.Claim(ctx, n) })
	run("setnx", func(n store.Nonce) error { return client.SetNX(ctx, n.KeyID+n.Value, 1, time.Minute).Err() })
}
