package redisstore_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/internal/testenv"
	"github.com/opaqueid/opaqueid/store"
	"github.com/opaqueid/opaqueid/store/redisstore"
)

func portOf(addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	return port
}

func waitUntil(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, time.Minute, 50*time.Millisecond)
}

func TestNoncesOnACluster(t *testing.T) {
	t.Parallel()
	var nodes []*redis.Client
	for i := range 2 {
		bus := portOf(testenv.FreeAddr(t))
		node := nonceClient(t, testenv.Redis(t, "--cluster-enabled", "yes", "--cluster-port", bus).Addr)
		require.NoError(t, node.ClusterAddSlotsRange(t.Context(), i*8192, i*8192+8191).Err())
		if nodes = append(nodes, node); i > 0 {
			require.NoError(t, nodes[0].Do(t.Context(), "CLUSTER", "MEET", "127.0.0.1", portOf(node.Options().Addr), bus).Err())
		}
	}
	for _, node := range nodes {
		waitUntil(t, func() bool { return strings.Contains(node.ClusterInfo(t.Context()).Val(), "cluster_state:ok") })
	}
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{nodes[0].Options().Addr}})
	defer client.Close()

	checkNonces(t, client)
	checkBudgets(t, client)
	for _, node := range nodes {
		assert.NotEmpty(t, node.Keys(t.Context(), "*:n:*").Val(), "nonces spread over the nodes")
	}
}

func TestNoncesAcceptNoReplayAfterAFailover(t *testing.T) {
	t.Parallel()
	primary := testenv.Redis(t, "--repl-diskless-sync-delay", "0")
	replica := nonceClient(t, testenv.Redis(t, "--replicaof", "127.0.0.1", portOf(primary.Addr)).Addr)
	waitUntil(t, func() bool { return strings.Contains(replica.Info(t.Context(), "replication").Val(), "link_status:up") })

	addr, config := testenv.FreeAddr(t), filepath.Join(t.TempDir(), "sentinel.conf")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil,
		"bind 127.0.0.1\nport %s\nsentinel monitor main 127.0.0.1 %s 1\n", portOf(addr), portOf(primary.Addr)), 0o600))
	testenv.StartServer(t, addr, func() *exec.Cmd { return exec.Command(testenv.Program(t, "redis-server"), config, "--sentinel") })
	sentinel := redis.NewSentinelClient(&redis.Options{Addr: addr})
	defer sentinel.Close()
	client := redis.NewFailoverClient(&redis.FailoverOptions{MasterName: "main", SentinelAddrs: []string{addr}})
	defer client.Close()

	nonces, nonce := openNonces(t, client, redisstore.NoncesConfig{}), nonceIn(0)
	require.NoError(t, nonces.Claim(t.Context(), nonce))
	waitUntil(t, func() bool { return len(replica.Keys(t.Context(), "*:n:*").Val()) == 1 })

	// The replica keeps the marker and misses the nonce, as if replication had lagged.
	require.NoError(t, replica.ConfigSet(t.Context(), "replica-read-only", "no").Err())
	require.NoError(t, replica.Del(t.Context(), replica.Keys(t.Context(), "*:n:*").Val()...).Err())
	waitUntil(t, func() bool { return sentinel.Failover(t.Context(), "main").Err() == nil })
	waitUntil(t, func() bool {
		current := sentinel.GetMasterAddrByName(t.Context(), "main").Val()
		return len(current) == 2 && current[1] == portOf(replica.Options().Addr)
	})
	primary.Kill()

	waitUntil(t, func() bool { return nonces.Claim(t.Context(), nonceIn(6)) == nil })
	assert.ErrorIs(t, nonces.Claim(t.Context(), replayedIn(6, nonce)), store.ErrForgotten)
}
