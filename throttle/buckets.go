package throttle

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// buckets holds a token bucket for each account that has spent anything lately.
// Times are durations since start, so that they follow the monotonic clock.
type buckets struct {
	size   int
	refill time.Duration
	clock  func() time.Time
	start  time.Time

	// emptyUntil is when the last empty bucket regains a token, or 0 once that has passed.
	// While nobody is being refused, it answers for everyone.
	emptyUntil atomic.Int64

	spending sync.Mutex
	accounts *lru.Cache[string, *bucket]
}

type bucket struct {
	fullAt atomic.Int64
	paid   []string // guarded by spending
}

func newBuckets(size int, refill time.Duration, config Config) *buckets {
	accounts, _ := lru.New[string, *bucket](config.MaxAccounts) // fails only on a size that check refuses
	return &buckets{size: size, refill: refill, clock: config.Clock, start: config.Clock(), accounts: accounts}
}

func (b *buckets) now() int64 { return int64(b.clock().Sub(b.start)) }

// tokenAt returns when a bucket that is full at the given time has its first token.
func (b *buckets) tokenAt(fullAt int64) int64 { return fullAt - int64(b.size-1)*int64(b.refill) }

func (b *buckets) wait(account string) time.Duration {
	until := b.emptyUntil.Load()
	if until == 0 {
		return 0
	}
	now := b.now()
	if until <= now {
		b.emptyUntil.CompareAndSwap(until, 0)
		return 0
	}
	own, ok := b.accounts.Peek(account)
	if !ok {
		return 0
	}
	return time.Duration(max(0, b.tokenAt(own.fullAt.Load())-now))
}

func (b *buckets) spend(account, item string) time.Duration {
	b.spending.Lock()
	defer b.spending.Unlock()
	now := b.now()
	own, ok := b.accounts.Get(account)
	if !ok {
		own = new(bucket)
		b.accounts.Add(strings.Clone(account), own)
	}
	fullAt := own.fullAt.Load()
	if !ok || fullAt <= now {
		fullAt, own.paid = now, nil
	}
	if wait := b.tokenAt(fullAt) - now; wait > 0 {
		return time.Duration(wait)
	}
	if item != "" {
		if slices.Contains(own.paid, item) {
			return 0
		}
		own.paid = append(own.paid[max(0, len(own.paid)+1-2*b.size):], item)
	}
	fullAt += int64(b.refill)
	own.fullAt.Store(fullAt)
	if next := b.tokenAt(fullAt); next > now && next > b.emptyUntil.Load() {
		b.emptyUntil.Store(next)
	}
	return 0
}
