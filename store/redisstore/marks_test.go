package redisstore_test

import (
	"context"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/internal/testenv"
	"github.com/opaqueid/opaqueid/store"
	"github.com/opaqueid/opaqueid/store/redisstore"
	"github.com/opaqueid/opaqueid/store/storetest"
)

func marksClient(t *testing.T, addr string) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: addr})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func openMarks(t *testing.T, client redis.UniversalClient) store.Marks {
	marks, err := redisstore.NewMarks(t.Context(), client, redisstore.MarksConfig{})
	require.NoError(t, err)
	return marks
}

func TestMarks(t *testing.T) {
	addr := testenv.DurableRedis(t).Source
	storetest.Marks(t, func(t *testing.T) store.Marks { return openMarks(t, marksClient(t, addr)) })

	client := marksClient(t, addr)
	marks := openMarks(t, client)
	t.Run("the format is pinned", func(t *testing.T) {
		require.NoError(t, client.Set(t.Context(), "opaqueid:mark:worker/7", "1798869603000", 0).Err())
		_, ok, err := marks.Advance(t.Context(), "worker/7", 1798869603000, 1798869606000)
		require.NoError(t, err)
		assert.True(t, ok)
		assert.Equal(t, "1798869606000", client.Get(t.Context(), "opaqueid:mark:worker/7").Val())
	})
	t.Run("a corrupt mark is refused and kept", func(t *testing.T) {
		for _, text := range []string{"", "0", "-5", "007", "five"} {
			require.NoError(t, client.Set(t.Context(), "opaqueid:mark:corrupt", text, 0).Err())
			_, _, err := marks.Advance(t.Context(), "corrupt", 0, 1)
			assert.ErrorIs(t, err, store.ErrCorruptMark)
			assert.Equal(t, text, client.Get(t.Context(), "opaqueid:mark:corrupt").Val())
		}
	})
}

func TestMarksGiveUpOnAStalledServer(t *testing.T) {
	client := redis.NewClient(&redis.Options{Addr: testenv.DurableRedis(t).Source, ReadTimeout: -1})
	defer client.Close()
	marks := openMarks(t, client)
	require.NoError(t, client.ClientPause(t.Context(), time.Minute).Err())

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	began := time.Now()
	_, _, err := marks.Advance(ctx, "layout", 0, 1)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	assert.Less(t, time.Since(began), 50*time.Second, "it did not wait out the pause")
}

func TestMarksRefuseAServerThatForgets(t *testing.T) {
	client := marksClient(t, testenv.Redis(t, "--maxmemory-policy", "allkeys-lru", "--no-appendfsync-on-rewrite", "yes").Addr)
	_, err := redisstore.NewMarks(t.Context(), client, redisstore.MarksConfig{})
	for _, setting := range []string{"appendonly is", "appendfsync is", "no-appendfsync-on-rewrite is", "maxmemory-policy is"} {
		assert.ErrorContains(t, err, setting)
	}

	ring := redis.NewRing(&redis.RingOptions{})
	defer ring.Close()
	_, err = redisstore.NewMarks(t.Context(), ring, redisstore.MarksConfig{AssumeDurable: true})
	assert.ErrorContains(t, err, "Ring")
}

func TestMarksWhereConfigIsHidden(t *testing.T) {
	client := marksClient(t, testenv.Redis(t, "--rename-command", "CONFIG", "").Addr)
	_, err := redisstore.NewMarks(t.Context(), client, redisstore.MarksConfig{})
	assert.ErrorContains(t, err, "AssumeDurable")
	_, err = redisstore.NewMarks(t.Context(), client, redisstore.MarksConfig{AssumeDurable: true})
	assert.NoError(t, err)
}

func TestMarksInACluster(t *testing.T) {
	_, busPort, _ := net.SplitHostPort(testenv.FreeAddr(t))
	addr := testenv.Redis(t, "--cluster-enabled", "yes", "--cluster-port", busPort, "--cluster-announce-ip", "127.0.0.1",
		"--appendonly", "yes").Addr
	node := marksClient(t, addr)
	require.NoError(t, node.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())
	require.Eventually(t, func() bool { return strings.Contains(node.ClusterInfo(t.Context()).Val(), "cluster_state:ok") },
		time.Minute, 50*time.Millisecond)
	cluster := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{addr}})
	defer cluster.Close()

	_, err := redisstore.NewMarks(t.Context(), cluster, redisstore.MarksConfig{})
	require.ErrorContains(t, err, "appendfsync is")
	require.NoError(t, node.ConfigSet(t.Context(), "appendfsync", "always").Err())
	storetest.Marks(t, func(t *testing.T) store.Marks { return openMarks(t, cluster) })
}
