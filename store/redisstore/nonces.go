package redisstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/opaqueid/opaqueid/store"
)

// NoncesConfig configures Nonces. The zero value is ready for use.
type NoncesConfig struct {
	// Prefix goes into every key. Replicas share nonces only under one prefix. The default is "opaqueid:".
	Prefix string
	// PerAccount is how many nonces one account may claim in a minute, so that it cannot fill Redis
	// for the others. The default is 1,000,000.
	PerAccount int
	// Timeout is how long a call waits for Redis. The default is 2 seconds.
	Timeout time.Duration
}

// Nonces is a nonce store for a fleet, on Redis 6.2 or later: a single server, Sentinel or Cluster.
// It also implements throttle.Shared. Calls that overlap share a round trip.
//
// When Redis restarts, fails over or is flushed, Nonces refuses every signature that may have been
// accepted before, which for some seconds is all of them.
type Nonces struct {
	prefixes [shardCount]string
	claims   []*lane // one for each shard of a Cluster, or else one for all
	budgets  []*lane
}

var (
	errRecovering = errors.New("redisstore: Redis has lost its nonces, and signatures are refused until those that it held can no longer be confused with new ones")
	errClockSkew  = errors.New("redisstore: by Redis's clock the signature has expired; the clocks of Redis and this server disagree, or one was set back")
)

// NewNonces checks that Redis is reachable and never evicts keys. The client stays the caller's to close.
func NewNonces(ctx context.Context, client redis.UniversalClient, config NoncesConfig) (*Nonces, error) {
	config.Prefix = cmp.Or(config.Prefix, "opaqueid:")
	config.PerAccount = cmp.Or(config.PerAccount, 1_000_000)
	config.Timeout = cmp.Or(config.Timeout, 2*time.Second)
	if config.PerAccount < 0 || config.Timeout < 0 || strings.ContainsAny(config.Prefix, "{}") {
		return nil, errors.New("redisstore: PerAccount and Timeout must not be negative, and Prefix must not hold braces")
	}
	lanes := 1
	switch client.(type) {
	case nil:
		return nil, errors.New("redisstore: the client is nil")
	case *redis.Ring:
		return nil, errors.New("redisstore: a Ring moves keys between servers, which would let replays through; use one server, Sentinel or Cluster")
	case *redis.ClusterClient:
		lanes = shardCount
	}

	n := new(Nonces)
	for shard := range n.prefixes {
		n.prefixes[shard] = shardPrefix(config.Prefix, shard)
	}
	for _, prefix := range n.prefixes[:lanes] {
		keys := []string{prefix + "marker", prefix + "held"}
		epoch, err := openMarker(ctx, client, keys[0])
		if err != nil {
			return nil, err
		}
		share := (config.PerAccount + lanes - 1) / lanes
		n.claims = append(n.claims, &lane{client: client, script: claimScript, timeout: config.Timeout, keys: keys, args: []any{epoch, share}})
		n.budgets = append(n.budgets, &lane{client: client, script: budgetScript, timeout: config.Timeout})
	}
	return n, nil
}

func openMarker(ctx context.Context, client redis.Scripter, key string) (epoch string, _ error) {
	reply, err := openScript.Run(ctx, client, []string{key}, rand.Text(), time.Now().Unix()).StringSlice()
	if err != nil {
		return "", fmt.Errorf("redisstore: opening the nonce store, which needs EVAL and INFO: %w", err)
	}
	if policy := reply[1]; policy != "noeviction" {
		return "", fmt.Errorf("redisstore: maxmemory-policy is %q, and an evicted nonce can be replayed; set it to noeviction", policy)
	}
	return reply[0], nil
}

// Claim implements store.Nonces.
func (n *Nonces) Claim(ctx context.Context, nonce store.Nonce) error {
	name, shard := hashName(nonce.KeyID + "\n" + nonce.Value)
	account, _ := hashName(nonce.Account)
	result, err := n.claims[shard%len(n.claims)].call(ctx, n.prefixes[shard]+"n:"+name,
		account, nonce.Created, nonce.Expires, nonce.Now, nonce.Latest)
	if err != nil && strings.Contains(err.Error(), "OOM ") {
		return fmt.Errorf("%w: %w", store.ErrFull, err)
	} else if err != nil {
		return fmt.Errorf("redisstore: claiming a nonce: %w", err)
	}
	switch result {
	case nonceClaimed:
		return nil
	case nonceReplayed:
		return store.ErrReplayed
	case nonceForgotten:
		return store.ErrForgotten
	case nonceRecovering:
		return errRecovering
	case nonceOverShare:
		return store.ErrFull
	case nonceClockSkew:
		return errClockSkew
	}
	return fmt.Errorf("redisstore: claiming a nonce: unknown answer %d", result)
}
