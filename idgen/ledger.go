package idgen

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/opaqueid/opaqueid/store"
)

const (
	defaultStoreTimeout = 5 * time.Second
	storeAttempts       = 3
	retryPause          = 25 * time.Millisecond
)

// GrantStats counts a generator's dealings with its store.
type GrantStats struct {
	// Grants is the number of grants received.
	Grants uint64
	// GrantFailures is the number of calls to the store that failed or showed a lost write.
	GrantFailures uint64
}

// ledger is a generator's side of its store. It runs one job at a time against the store, remembers the marks
// that it has seen, and stops the generator for good when one goes down.
type ledger struct {
	marks   store.Marks
	timeout time.Duration
	onStop  func()           // makes the generator's grants unusable
	seen    map[string]int64 // belongs to the running job

	grants, failures atomic.Uint64

	mu      sync.Mutex
	running *job
	stopped error
}

// job is one visit to the store. It outlives a caller who gives up, so that the next caller has its result.
type job struct {
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

// storeError is a failure that may pass.
type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

func mayPass(err error) bool {
	return errors.As(err, new(storeError)) && !errors.Is(err, store.ErrCorruptMark)
}

func newLedger(marks store.Marks, timeout time.Duration, onStop func()) *ledger {
	return &ledger{marks: marks, timeout: cmp.Or(timeout, defaultStoreTimeout), onStop: onStop, seen: map[string]int64{}}
}

// start runs work in the background, unless a job is running already, and returns whichever job runs.
func (l *ledger) start(work func(context.Context) error) *job {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.running != nil {
		return l.running
	}
	j := &job{done: make(chan struct{}), err: l.stopped}
	if j.err != nil {
		close(j.done)
		return j
	}
	var ctx context.Context
	ctx, j.cancel = context.WithTimeout(context.Background(), l.timeout)
	l.running = j
	go func() {
		j.err = work(ctx)
		for attempt := 1; attempt < storeAttempts && mayPass(j.err) && sleep(ctx, retryPause) == nil; attempt++ {
			j.err = work(ctx)
		}
		l.finish(j)
	}()
	return j
}

// run is for work whose result belongs to one caller: it waits out other jobs, and then for its own.
func (l *ledger) run(ctx context.Context, work func(context.Context) error) error {
	var began atomic.Bool
	for ctx.Err() == nil {
		err := l.start(func(ctx context.Context) error {
			began.Store(true)
			return work(ctx)
		}).wait(ctx)
		if began.Load() || l.err() != nil {
			return cmp.Or(err, l.err())
		}
	}
	return fmt.Errorf("idgen: waiting for the store: %w", ctx.Err())
}

func (l *ledger) finish(j *job) {
	j.cancel()
	l.mu.Lock()
	defer l.mu.Unlock()
	if errors.Is(j.err, ErrLostWrite) || errors.Is(j.err, ErrChanged) {
		l.stopped = j.err
	}
	if l.stopped != nil {
		j.err = l.stopped
		l.onStop()
	}
	l.running = nil
	close(j.done)
}

func (j *job) wait(ctx context.Context) error {
	select {
	case <-j.done:
		return j.err
	case <-ctx.Done():
		return fmt.Errorf("idgen: waiting for the store: %w", ctx.Err())
	}
}

// err returns why the generator has stopped, if it has.
func (l *ledger) err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stopped
}

func (l *ledger) close() {
	l.mu.Lock()
	l.stopped = ErrClosed
	j := l.running
	if j == nil {
		l.onStop()
	}
	l.mu.Unlock()
	if j != nil {
		j.cancel()
		<-j.done
	}
}

func (l *ledger) stats() GrantStats {
	return GrantStats{Grants: l.grants.Load(), GrantFailures: l.failures.Load()}
}

// advance tries to move a mark from where it was last seen to next. Either way, seen is then up to date.
func (l *ledger) advance(ctx context.Context, key string, next int64) (granted bool, err error) {
	old := l.seen[key]
	cur, ok, err := l.marks.Advance(ctx, key, old, next)
	switch {
	case err != nil:
		l.failures.Add(1)
		return false, storeError{fmt.Errorf("idgen: the store did not advance %s: %w", key, err)}
	case cur < old:
		l.failures.Add(1)
		return false, fmt.Errorf("%w: mark %s went down; repair it as docs/stores.md says, then restart", ErrLostWrite, key)
	}
	l.seen[key] = cur
	return ok, nil
}

func (l *ledger) read(ctx context.Context, key string) error {
	_, err := l.advance(ctx, key, l.seen[key])
	return err
}

// reserve obtains the next size numbers under key, or as many as are left, as the range [start, end).
func (l *ledger) reserve(ctx context.Context, key string, size int64) (start, end int64, err error) {
	for {
		start = l.seen[key]
		end = start + min(size, math.MaxInt64-start)
		if start == end {
			return 0, 0, fmt.Errorf("%w under %s", ErrExhausted, key)
		}
		granted, err := l.advance(ctx, key, end)
		if err != nil {
			return 0, 0, err
		}
		if granted {
			l.grants.Add(1)
			return start, end, nil
		}
	}
}

// pin stores a hash of setting under key if there is none, and reports whether the stored hash is setting's.
func (l *ledger) pin(ctx context.Context, key, setting string) (same bool, err error) {
	sum := sha256.Sum256([]byte(setting))
	hash := int64(binary.BigEndian.Uint64(sum[:])>>1 | 1)
	if l.seen[key] == 0 {
		_, err = l.advance(ctx, key, hash)
	}
	return l.seen[key] == hash, err
}
