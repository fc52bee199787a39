package redisstore

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// shardCount is the number of hash tags that spread keys over a Cluster. Replicas must agree on it.
	shardCount = 16

	maxBatchSize = 256
	maxQueued    = 256 // batches
)

var errBacklog = errors.New("too many calls are waiting for Redis")

// hashName returns a short name for text that reveals nothing of it, and the shard that it is in.
func hashName(text string) (name string, shard int) {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:15]), int(sum[15]) % shardCount
}

func shardPrefix(prefix string, shard int) string { return fmt.Sprintf("{%s%d}:", prefix, shard) }

// A lane runs one script for many callers. A call goes out at once if the lane is idle; calls that
// arrive during a round trip share the next.
//
// The script gets the lane's keys and then one for each call. Its arguments are a token unique to
// the batch, the time in Unix seconds, the lane's arguments, and then each call's. It returns one
// integer for each call.
type lane struct {
	client  redis.Scripter
	script  *redis.Script
	timeout time.Duration
	keys    []string
	args    []any

	mu      sync.Mutex
	queue   []*batch
	running bool
}

type batch struct {
	keys     []string
	args     []any
	deadline context.Context
	release  context.CancelFunc

	done    chan struct{} // closed once the rest is set
	results []int64
	err     error
}

func (l *lane) call(ctx context.Context, key string, args ...any) (int64, error) {
	b, index := l.join(key, args)
	if b == nil {
		return 0, errBacklog
	}
	// Not left to go-redis, which by default reads past a context's deadline.
	select {
	case <-b.deadline.Done():
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	select {
	case <-b.done:
	default:
		return 0, fmt.Errorf("no answer from Redis within %v", l.timeout)
	}
	if b.err != nil {
		return 0, b.err
	}
	return b.results[index], nil
}

func (l *lane) join(key string, args []any) (b *batch, index int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := len(l.queue); n > 0 {
		b = l.queue[n-1]
	}
	if b == nil || len(b.keys)-len(l.keys) == maxBatchSize || b.deadline.Err() != nil {
		if len(l.queue) == maxQueued {
			return nil, 0
		}
		b = l.newBatch()
		l.queue = append(l.queue, b)
	}
	b.keys, b.args = append(b.keys, key), append(b.args, args...)
	if !l.running {
		l.running = true
		go l.drain()
	}
	return b, len(b.keys) - len(l.keys) - 1
}

func (l *lane) newBatch() *batch {
	b := &batch{done: make(chan struct{})}
	b.keys = append(b.keys, l.keys...)
	b.args = append(append(b.args, rand.Text()[:16], time.Now().Unix()), l.args...)
	b.deadline, b.release = context.WithTimeout(context.Background(), l.timeout)
	return b
}

func (l *lane) drain() {
	for b := l.next(); b != nil; b = l.next() {
		b.results, b.err = l.script.Run(b.deadline, l.client, b.keys, b.args...).Int64Slice()
		if calls := len(b.keys) - len(l.keys); b.err == nil && len(b.results) != calls {
			b.err = fmt.Errorf("got %d answers from Redis for %d calls", len(b.results), calls)
		}
		close(b.done)
		b.release()
	}
}

func (l *lane) next() *batch {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.running = len(l.queue) > 0; !l.running {
		return nil
	}
	b := l.queue[0]
	l.queue[0], l.queue = nil, l.queue[1:]
	return b
}
