package storetest

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/store"
)

// Marks checks an implementation of [store.Marks]. Each call of open returns a new client of one and the same
// store, which starts out empty. It cannot check that the store survives a crash.
func Marks(t *testing.T, open func(t *testing.T) store.Marks) {
	t.Run("clients race to write first", func(t *testing.T) { marksRace(t, open, "race/first", 1) })
	t.Run("racing grants are disjoint", func(t *testing.T) { marksRace(t, open, "race/many", 15) })

	t.Run("a missing key is 0", func(t *testing.T) {
		marks := open(t)
		expectAdvance(t, marks, "missing", 0, 0, 0, true)
		expectAdvance(t, marks, "missing", 5, 9, 0, false)
		expectAdvance(t, marks, "missing", 5, 5, 0, false)
		expectAdvance(t, marks, "missing", 0, 9, 9, true)
	})
	t.Run("only the present mark advances", func(t *testing.T) {
		marks := open(t)
		expectAdvance(t, marks, "swap", 0, 10, 10, true)
		for _, old := range []int64{0, 9, 11} {
			expectAdvance(t, marks, "swap", old, 20, 10, false)
		}
		expectAdvance(t, marks, "swap", 10, 10, 10, true)
		expectAdvance(t, marks, "swap", 0, 0, 10, false)
		expectAdvance(t, open(t), "swap", 10, 20, 20, true)
		expectAdvance(t, marks, "swap", 10, 30, 20, false)
	})
	t.Run("a repeated call is not granted", func(t *testing.T) {
		marks := open(t)
		for _, old := range []int64{0, 10} {
			expectAdvance(t, marks, "repeat", old, old+10, old+10, true)
			expectAdvance(t, marks, "repeat", old, old+10, old+10, false)
		}
	})
	t.Run("all 63 bits are exact", func(t *testing.T) {
		marks := open(t)
		expectAdvance(t, marks, "large", 0, 1<<53+1, 1<<53+1, true)
		expectAdvance(t, marks, "large", 1<<53, 1<<54, 1<<53+1, false)
		expectAdvance(t, marks, "large", 1<<53+1, math.MaxInt64, math.MaxInt64, true)
		expectAdvance(t, marks, "large", math.MaxInt64-1, math.MaxInt64, math.MaxInt64, false)
	})
	t.Run("keys are distinct", func(t *testing.T) {
		marks, long := open(t), strings.Repeat("k", store.MaxMarkKey-1)
		keys := []string{"a/b/c", "a", "a/b", "a/", "a//b", "a/../a", "a.b", "a_b", "a-b", "1", "01", long + "1", long + "2"}
		for i, key := range keys {
			expectAdvance(t, marks, key, 0, int64(i+1), int64(i+1), true)
		}
		for i, key := range keys {
			expectAdvance(t, marks, key, 0, 0, int64(i+1), false)
		}
	})
	t.Run("bad calls change nothing", func(t *testing.T) {
		marks := open(t)
		expectAdvance(t, marks, "bad", 0, 10, 10, true)
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		refuse := func(ctx context.Context, key string, old, next int64) {
			_, ok, err := marks.Advance(ctx, key, old, next)
			assert.Error(t, err, "Advance(%q, %d, %d)", key, old, next)
			assert.False(t, ok)
		}
		refuse(cancelled, "bad", 10, 11)
		refuse(t.Context(), "bad", 10, 9)
		refuse(t.Context(), "bad", -1, 11)
		for _, key := range []string{"", "BAD", "../bad", "bad ", "bad'", strings.Repeat("k", store.MaxMarkKey+1)} {
			refuse(t.Context(), key, 0, 1)
		}
		expectAdvance(t, marks, "bad", 10, 10, 10, true)
	})
}

func expectAdvance(t *testing.T, marks store.Marks, key string, old, next, wantCur int64, wantOK bool) {
	t.Helper()
	cur, ok, err := marks.Advance(t.Context(), key, old, next)
	require.NoError(t, err, "Advance(%q, %d, %d)", key, old, next)
	require.Equal(t, wantOK, ok, "ok of Advance(%q, %d, %d)", key, old, next)
	require.Equal(t, wantCur, cur, "cur of Advance(%q, %d, %d)", key, old, next)
}

// marksRace has several callers ask for the same ranges. Each range must be granted exactly once.
func marksRace(t *testing.T, open func(t *testing.T) store.Marks, key string, grantsEach int) {
	const clients, callersEach = 3, 2
	var (
		callers sync.WaitGroup
		mu      sync.Mutex
		granted []int64
		begin   = make(chan struct{})
	)
	for range clients {
		marks := open(t)
		for range callersEach {
			callers.Go(func() {
				<-begin
				for old, won := int64(0), 0; won < grantsEach; {
					cur, ok, err := marks.Advance(t.Context(), key, old, old+1)
					if !assert.NoError(t, err) || !assert.Greater(t, cur, old, "the mark, granted or not") {
						return
					}
					if ok {
						won++
						mu.Lock()
						granted = append(granted, old)
						mu.Unlock()
					}
					old = cur
				}
			})
		}
	}
	close(begin)
	callers.Wait()

	want := make([]int64, clients*callersEach*grantsEach)
	for i := range want {
		want[i] = int64(i)
	}
	slices.Sort(granted)
	assert.Equal(t, want, granted)
}
