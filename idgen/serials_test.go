package idgen_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/idgen"
)

var tokyo = time.FixedZone("JST", 9*60*60)

func (w *world) serials(step int64, c *clock) *idgen.Serials {
	w.Helper()
	s, err := idgen.NewSerials(idgen.SerialsConfig{Store: w.marks, Tag: "tickets", Zone: tokyo, Step: step, Now: c.Now})
	require.NoError(w, err)
	w.Cleanup(func() { _ = s.Close() })
	return s
}

func (w *world) nextSerial(s *idgen.Serials) idgen.Serial {
	w.Helper()
	serial, err := s.Next(w.Context())
	require.NoError(w, err)
	return serial
}

func TestSerialsRiseStrictlyAcrossHosts(t *testing.T) {
	inWorld(t, func(w *world) {
		hosts := []*idgen.Serials{w.serials(0, w.clock), w.serials(0, w.clock)}
		require.NoError(w, hosts[0].Ready(w.Context()))
		for n := range int64(100) {
			require.Equal(w, idgen.Serial{Date: "2027-01-02", Number: n + 1}, w.nextSerial(hosts[n%3%2]))
		}
		w.clock.set(time.Date(2027, 1, 2, 15, 0, 0, 0, time.UTC))
		assert.Equal(w, idgen.Serial{Date: "2027-01-03", Number: 1}, w.nextSerial(hosts[0]))
		assert.Equal(w, map[string]int64{"serial/tickets/2027-01-02": 100, "serial/tickets/2027-01-03": 1}, w.marks.marks, "the format is pinned")
	})
}

func TestAbandonedSerialIsNotHandedOutLate(t *testing.T) {
	inWorld(t, func(w *world) {
		slow, other := w.serials(1, w.clock), w.serials(1, w.clock)
		w.marks.fail(1, fault{after: time.Second})
		ctx, cancel := context.WithTimeout(w.Context(), time.Millisecond)
		defer cancel()
		_, err := slow.Next(ctx)
		require.ErrorIs(w, err, context.DeadlineExceeded)
		assert.EqualValues(w, 2, w.nextSerial(other).Number)
		assert.EqualValues(w, 3, w.nextSerial(slow).Number)
	})
}

func TestHostsOnEitherSideOfMidnight(t *testing.T) {
	for _, step := range []int64{1, 7} {
		inWorld(t, func(w *world) {
			midnight, early, late := time.Date(2027, 1, 3, 0, 0, 0, 0, tokyo), newClock(), newClock()
			early.set(midnight.Add(-20 * time.Second))
			late.set(midnight.Add(10 * time.Second))
			hosts := []*idgen.Serials{w.serials(step, early), w.serials(step, late)}
			seen, dates := map[idgen.Serial]bool{}, map[string]bool{}
			for i := range 200 {
				if i%50 == 49 {
					late.step(-30 * time.Second)
				}
				serial := w.nextSerial(hosts[i%2])
				seen[serial], dates[serial.Date] = true, true
				time.Sleep(500 * time.Millisecond)
			}
			assert.Len(w, seen, 200)
			assert.Equal(w, map[string]bool{"2027-01-02": true, "2027-01-03": true}, dates)
		})
	}
}

func TestStoreFlushedUnderSerials(t *testing.T) {
	for _, later := range []time.Duration{0, 24 * time.Hour} {
		inWorld(t, func(w *world) {
			s := w.serials(1, w.clock)
			w.nextSerial(s)
			w.marks.flush()
			time.Sleep(later)
			_, err := s.Next(w.Context())
			assert.ErrorIs(w, err, idgen.ErrLostWrite)
		})
	}
}

func TestSerialsQueueIsBounded(t *testing.T) {
	inWorld(t, func(w *world) {
		s := w.serials(1, w.clock)
		w.marks.fail(math.MaxInt, fault{before: time.Hour})
		errs := make(chan error)
		for range 50 {
			go func() {
				_, err := s.Next(w.Context())
				errs <- err
			}()
		}
		assert.LessOrEqual(w, timed(func() {
			for range 50 {
				assert.Error(w, <-errs)
			}
		}), 10*time.Second)
		w.marks.setFaults(nil)
		assert.EqualValues(w, 1, w.nextSerial(s).Number)
	})
}
