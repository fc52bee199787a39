package idgen_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/idgen"
	"github.com/opaqueid/opaqueid/store"
)

const year = 365 * 24 * time.Hour

var errStoreDown = errors.New("connection refused")

// fault is what befalls one call to the store.
type fault struct {
	before, after time.Duration // delays on the way there and back
	down          bool          // the call never arrives
	replyLost     bool          // the call takes effect, and the caller gets an error
	repeated      bool          // the driver sends the call twice, and reports the second reply
}

// memoryMarks is a store that fails on demand.
type memoryMarks struct {
	mu     sync.Mutex
	marks  map[string]int64
	faults func() fault
}

func (m *memoryMarks) Advance(ctx context.Context, key string, old, next int64) (cur int64, ok bool, err error) {
	if err := store.CheckAdvance(key, old, next); err != nil {
		return 0, false, err
	}
	var f fault
	if m.mu.Lock(); m.faults != nil {
		f = m.faults()
	}
	m.mu.Unlock()

	if !pause(ctx, f.before) || f.down {
		return 0, false, errStoreDown
	}
	if cur, ok = m.swap(key, old, next); f.repeated {
		cur, ok = m.swap(key, old, next)
	}
	if !pause(ctx, f.after) || f.replyLost {
		return 0, false, errStoreDown
	}
	return cur, ok, nil
}

func pause(ctx context.Context, d time.Duration) (finished bool) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func (m *memoryMarks) swap(key string, old, next int64) (cur int64, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if ok = m.marks[key] == old; ok && next != old {
		m.marks[key] = next
	}
	return m.marks[key], ok
}

func (m *memoryMarks) setFaults(faults func() fault) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.faults = faults
}

// fail makes the next calls suffer f.
func (m *memoryMarks) fail(calls int, f fault) {
	m.setFaults(func() fault {
		if calls--; calls < 0 {
			return fault{}
		}
		return f
	})
}

func (m *memoryMarks) flush() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.marks)
}

// clock is one host's clock. It runs with the test's, and can be stepped.
type clock struct{ offset atomic.Int64 }

func newClock() *clock {
	c := new(clock)
	c.set(time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC))
	return c
}

func (c *clock) Now() time.Time       { return time.Now().Add(time.Duration(c.offset.Load())) }
func (c *clock) set(t time.Time)      { c.offset.Store(int64(time.Until(t))) }
func (c *clock) step(d time.Duration) { c.offset.Add(int64(d)) }

type generator interface {
	NewID(context.Context) (int64, error)
	Close() error
}

// world is one store, one clock, and every ID minted so far. Time passes in it only while all goroutines sleep.
type world struct {
	*testing.T
	marks *memoryMarks
	clock *clock
	seen  map[int64]bool
}

func inWorld(t *testing.T, test func(w *world)) {
	synctest.Test(t, func(t *testing.T) {
		test(&world{T: t, marks: &memoryMarks{marks: map[string]int64{}}, clock: newClock(), seen: map[int64]bool{}})
	})
}

func (w *world) snowflake(c idgen.SnowflakeConfig) *idgen.Snowflake {
	w.Helper()
	c.Store = w.marks
	if c.Now == nil {
		c.Now = w.clock.Now
	}
	s, err := idgen.NewSnowflake(c)
	require.NoError(w, err)
	w.Cleanup(func() { _ = s.Close() })
	return s
}

// try asks for one ID, fails the test if it is not new, and lets any renewal that it set off run.
func (w *world) try(g generator) (int64, error) {
	id, err := g.NewID(w.Context())
	if err == nil {
		if id <= 0 || w.seen[id] {
			w.Fatalf("ID %d is a duplicate, or not positive", id)
		}
		w.seen[id] = true
	}
	synctest.Wait()
	return id, err
}

// mint returns n IDs, taken with a pause after each.
func (w *world) mint(g generator, n int, pause time.Duration) []int64 {
	w.Helper()
	ids := make([]int64, n)
	for i := range ids {
		var err error
		ids[i], err = w.try(g)
		require.NoError(w, err, "ID %d of %d", i+1, n)
		time.Sleep(pause)
	}
	return ids
}

// untilError mints until that fails, and returns for how long it did not.
func (w *world) untilError(g generator, pause time.Duration) (time.Duration, error) {
	w.Helper()
	began := time.Now()
	for range 100_000 {
		served := time.Since(began)
		if _, err := w.try(g); err != nil {
			return served, err
		}
		time.Sleep(pause)
	}
	w.Fatal("the generator never failed")
	return 0, nil
}

func (w *world) split(layout idgen.Layout, id int64) idgen.Parts {
	w.Helper()
	parts, err := layout.Split(id)
	require.NoError(w, err)
	return parts
}

func timed(f func()) time.Duration {
	began := time.Now()
	f()
	return time.Since(began)
}
