package idgen_test

import (
	"context"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/idgen"
)

// segments returns a generator on the tag "orders", which it starts at first unless that is 0.
func (w *world) segments(first int64, c idgen.SegmentsConfig) *idgen.Segments {
	w.Helper()
	c.Store, c.Tag = w.marks, "orders"
	if first != 0 {
		require.NoError(w, idgen.StartSegments(w.Context(), w.marks, c.Tag, first))
	}
	s, err := idgen.NewSegments(c)
	require.NoError(w, err)
	w.Cleanup(func() { _ = s.Close() })
	return s
}

func TestSegmentsReportEveryMistake(t *testing.T) {
	_, err := idgen.NewSegments(idgen.SegmentsConfig{Tag: "Orders", Step: 10, MaxStep: 5})
	for _, cause := range []string{"Store is nil", `"Orders"`, "Step is 10"} {
		assert.ErrorContains(t, err, cause)
	}
	assert.ErrorContains(t, idgen.StartSegments(t.Context(), nil, "orders", 0), "at least 1")
}

func TestSegmentsNeedAStart(t *testing.T) {
	inWorld(t, func(w *world) {
		s := w.segments(0, idgen.SegmentsConfig{})
		_, err := w.try(s)
		require.ErrorIs(w, err, idgen.ErrNotStarted)
		assert.Empty(w, w.marks.marks)

		require.NoError(w, idgen.StartSegments(w.Context(), w.marks, "orders", 5001))
		require.NoError(w, s.Ready(w.Context()))
		assert.Equal(w, []int64{5001, 5002}, w.mint(s, 2, 0))
		assert.Equal(w, map[string]int64{"segment/orders": 6001}, w.marks.marks, "the format is pinned")

		assert.Equal(w, []int64{6001}, w.mint(w.segments(1, idgen.SegmentsConfig{}), 1, 0), "a start never lowers the mark")
		assert.Equal(w, []int64{9000}, w.mint(w.segments(9000, idgen.SegmentsConfig{}), 1, 0))
	})
}

func TestSmallStepAndManyCallers(t *testing.T) {
	inWorld(t, func(w *world) {
		s := w.segments(1, idgen.SegmentsConfig{Step: 10, MaxStep: 10})
		calls := 0
		w.marks.setFaults(func() fault {
			calls++
			return fault{before: time.Millisecond, down: calls%20 >= 15}
		})
		ids := make([]int64, 100*20)
		var callers sync.WaitGroup
		for mine := range slices.Chunk(ids, 20) {
			callers.Go(func() {
				for i := range mine {
					var err error
					mine[i], err = s.NewID(w.Context())
					assert.NoError(w, err)
				}
			})
		}
		callers.Wait()
		slices.Sort(ids)
		for i, id := range ids {
			require.EqualValues(w, i+1, id)
		}
	})
}

func TestPrefetchStartsAtATenthAndResumes(t *testing.T) {
	inWorld(t, func(w *world) {
		s := w.segments(1, idgen.SegmentsConfig{MaxStep: 1000})
		w.mint(s, 99, time.Second)
		assert.EqualValues(w, 901, s.Stats().Left)

		w.marks.fail(math.MaxInt, fault{down: true})
		w.mint(s, 1, time.Second)
		assert.NotZero(w, s.Stats().GrantFailures)
		w.marks.setFaults(nil)
		w.mint(s, 10, time.Second)
		assert.EqualValues(w, 1890, s.Stats().Left)

		w.mint(s, 5000, time.Second)
		assert.EqualValues(w, 1, s.Stats().Waits, "only the first call waits")
	})
}

func TestStepAdapts(t *testing.T) {
	inWorld(t, func(w *world) {
		s := w.segments(1, idgen.SegmentsConfig{Step: 10})
		for _, pause := range []time.Duration{time.Second, 200 * time.Millisecond, 10 * time.Second} {
			w.mint(s, 30_000, pause)
			life := time.Duration(s.Stats().Step) * pause
			assert.True(w, 15*time.Minute <= life && life <= 30*time.Minute, "at one ID in %v, a segment lasts %v", pause, life)
		}
		w.mint(s, 1000, time.Hour)
		assert.EqualValues(w, 10, s.Stats().Step)
	})
}

func TestSegmentsWithTheStoreDown(t *testing.T) {
	inWorld(t, func(w *world) {
		s := w.segments(1, idgen.SegmentsConfig{Step: 100, MaxStep: 100})
		w.mint(s, 10, 0)
		w.marks.fail(math.MaxInt, fault{replyLost: true})
		w.mint(s, 190, 0)

		ctx, cancel := context.WithTimeout(w.Context(), time.Second)
		defer cancel()
		assert.Equal(w, time.Second, timed(func() { assert.Error(w, s.Ready(ctx)) }))
		waited := timed(func() { assert.ErrorIs(w, s.Ready(w.Context()), errStoreDown) })
		assert.InDelta(w, 5*time.Second, waited, float64(100*time.Millisecond))

		time.AfterFunc(2*time.Second, func() { w.marks.setFaults(nil) })
		w.mint(s, 300, 0)
	})
}

func TestStoreFlushedUnderSegments(t *testing.T) {
	inWorld(t, func(w *world) {
		s := w.segments(1, idgen.SegmentsConfig{})
		w.mint(s, 1, 0)
		w.marks.flush()
		_, err := w.untilError(s, 0)
		require.ErrorIs(w, err, idgen.ErrLostWrite)
		assert.Len(w, w.seen, 100, "it stops at the prefetch")
		assert.ErrorIs(w, w.segments(0, idgen.SegmentsConfig{}).Ready(w.Context()), idgen.ErrNotStarted)
	})
}

func TestSegmentsEndWithoutOverflow(t *testing.T) {
	inWorld(t, func(w *world) {
		s := w.segments(math.MaxInt64-3, idgen.SegmentsConfig{})
		_, err := w.untilError(s, 0)
		require.ErrorIs(w, err, idgen.ErrExhausted)
		assert.Len(w, w.seen, 3)
		require.NoError(w, s.Close())
		assert.ErrorIs(w, s.Ready(w.Context()), idgen.ErrClosed)
	})
}
