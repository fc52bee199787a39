package idgen_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/idgen"
)

func TestClockStepsBack(t *testing.T) {
	for name, c := range map[string]struct {
		config  idgen.SnowflakeConfig
		step    time.Duration
		blocked time.Duration
		moves   uint64
		refused bool
	}{
		"5 ms: counts on":           {step: 5 * time.Millisecond},
		"100 ms: counts on":         {step: 100 * time.Millisecond},
		"1.2 s: waits":              {step: 1200 * time.Millisecond, blocked: 200 * time.Millisecond},
		"2 s: moves":                {step: 2 * time.Second, moves: 1},
		"8 h: moves":                {step: 8 * time.Hour, moves: 1},
		"8 h, monotonic: refuses":   {step: 8 * time.Hour, refused: true, config: idgen.SnowflakeConfig{Clock: idgen.ClockPolicy{Monotonic: true}}},
		"8 h, fixed: refuses":       {step: 8 * time.Hour, refused: true, config: idgen.SnowflakeConfig{Worker: new(1)}},
		"8 h, with spares: moves":   {step: 8 * time.Hour, moves: 1, config: idgen.SnowflakeConfig{Worker: new(1), Pool: []idgen.Range{{First: 8, Last: 9}}}},
		"8 h, long lead: counts on": {step: 8 * time.Hour, config: idgen.SnowflakeConfig{Clock: idgen.ClockPolicy{MaxLead: 24 * time.Hour}}},
		"100 ms, no lead: waits":    {step: 100 * time.Millisecond, blocked: 100 * time.Millisecond, config: idgen.SnowflakeConfig{Clock: idgen.ClockPolicy{MaxLead: -1}}},
		"100 ms, no wait: moves":    {step: 100 * time.Millisecond, moves: 1, config: idgen.SnowflakeConfig{Clock: idgen.ClockPolicy{MaxLead: -1, MaxWait: -1}}},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				s := w.snowflake(c.config)
				ids := append(w.mint(s, 2000, time.Millisecond), w.mint(s, 1, 0)...)
				before := s.Stats()
				w.clock.step(-c.step)

				var id int64
				var err error
				blocked := timed(func() { id, err = w.try(s) })
				assert.InDelta(w, c.blocked, blocked, float64(time.Millisecond))
				stats := s.Stats()
				assert.EqualValues(w, 1, stats.StepsBack)
				assert.Equal(w, c.moves, stats.Moves)
				assert.Equal(w, c.blocked > 0, stats.Waits > before.Waits)
				if c.refused {
					require.ErrorIs(w, err, idgen.ErrClockBehind)
					w.clock.step(c.step)
					w.mint(s, 10, 0)
					return
				}
				require.NoError(w, err)
				ids = append(append(ids, id), w.mint(s, 200, time.Millisecond)...)
				if c.moves == 0 {
					assert.IsIncreasing(w, ids)
					assert.InDelta(w, c.step-c.blocked, stats.Lead, float64(time.Millisecond))
				}
			})
		})
	}
}

func TestFlappingClockUsesFewWorkerNumbers(t *testing.T) {
	for _, swing := range []time.Duration{5 * time.Millisecond, 1200 * time.Millisecond, 8 * time.Hour} {
		inWorld(t, func(w *world) {
			s := w.snowflake(idgen.SnowflakeConfig{Pool: []idgen.Range{{First: 0, Last: 15}}})
			const flaps = 500
			for range flaps {
				for _, step := range []time.Duration{swing, -swing} {
					w.clock.step(step)
					require.LessOrEqual(w, timed(func() { w.mint(s, 5, 0) }), 250*time.Millisecond)
				}
				time.Sleep(2 * time.Second)
			}
			assert.EqualValues(w, flaps, s.Stats().StepsBack)
		})
	}
}

func TestRestartWithTheClockAnHourBack(t *testing.T) {
	inWorld(t, func(w *world) {
		config := idgen.SnowflakeConfig{Pool: []idgen.Range{{First: 0, Last: 1}}}
		first := w.mint(w.snowflake(config), 3600, time.Second) // never closed, as after kill -9
		w.clock.step(-time.Hour)
		second := w.mint(w.snowflake(config), 3600, time.Second)
		assert.NotEqual(w, w.split(config.Layout, first[0]).Worker, w.split(config.Layout, second[0]).Worker)

		w.clock.step(-time.Hour)
		_, err := w.try(w.snowflake(config))
		assert.ErrorIs(w, err, idgen.ErrNoWorker)
	})
}

func TestClockForwardAYearThenCorrected(t *testing.T) {
	spares := []idgen.Range{{First: 8, Last: 9}}
	for name, config := range map[string]idgen.SnowflakeConfig{"granted": {}, "fixed, with spares": {Worker: new(1), Pool: spares}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				s := w.snowflake(config)
				for _, step := range []time.Duration{0, year, -year} {
					w.clock.step(step)
					w.mint(s, 10, time.Millisecond)
				}
				id := w.mint(w.snowflake(config), 1, 0)[0]
				assert.WithinDuration(w, w.clock.Now(), w.split(config.Layout, id).Time, time.Second)
			})
		})
	}
	t.Run("fixed, with no spare", func(t *testing.T) {
		inWorld(t, func(w *world) {
			w.clock.step(year)
			w.mint(w.snowflake(idgen.SnowflakeConfig{Worker: new(1)}), 10, 0)
			w.clock.step(-year)
			_, err := w.try(w.snowflake(idgen.SnowflakeConfig{Worker: new(1)}))
			require.ErrorIs(w, err, idgen.ErrNoWorker)
			assert.ErrorContains(w, err, "another number or spares")
			w.mint(w.snowflake(idgen.SnowflakeConfig{Worker: new(1), Pool: spares}), 10, 0)
			w.mint(w.snowflake(idgen.SnowflakeConfig{Worker: new(1), Clock: idgen.ClockPolicy{MaxLead: 2 * year}}), 10, 0)
		})
	})
}

// tinyLayout has 4 worker numbers of 4 IDs a millisecond, so that limits and collisions come quickly.
func tinyLayout() idgen.Layout {
	layout := idgen.DefaultLayout()
	layout.WorkerBits, layout.SequenceBits = 2, 2
	return layout
}

func TestBurstIsHeldToTheLayoutsRate(t *testing.T) {
	inWorld(t, func(w *world) {
		s := w.snowflake(idgen.SnowflakeConfig{Layout: tinyLayout()})
		took := timed(func() { assert.IsIncreasing(w, w.mint(s, 4*5000, 0)) })
		assert.InDelta(w, 4*time.Second, took, float64(time.Millisecond))
		assert.Equal(w, time.Second, s.Stats().Lead)
		assert.Zero(w, s.Stats().Moves)
	})
}

func TestSystemClockIsFollowedToTheMillisecond(t *testing.T) {
	inWorld(t, func(w *world) {
		layout := idgen.DefaultLayout()
		layout.Epoch = time.Unix(0, 0)
		s, err := idgen.NewSnowflake(idgen.SnowflakeConfig{Store: w.marks, Layout: layout})
		require.NoError(w, err)
		s.SetRandom(func() uint64 { return 0 })
		for range 1000 {
			assert.Equal(w, time.Now().UnixMilli(), w.split(layout, w.mint(s, 1, 170*time.Microsecond)[0]).Time.UnixMilli())
		}
	})
}

func TestStoppedClockEndsInAnError(t *testing.T) {
	inWorld(t, func(w *world) {
		frozen := w.clock.Now()
		s := w.snowflake(idgen.SnowflakeConfig{Layout: tinyLayout(), Now: func() time.Time { return frozen }})
		_, err := w.untilError(s, 0)
		assert.ErrorIs(w, err, idgen.ErrNoWorker)
	})
}

func TestWaitEndsWithItsContext(t *testing.T) {
	inWorld(t, func(w *world) {
		s := w.snowflake(idgen.SnowflakeConfig{Worker: new(1)})
		w.mint(s, 1, 0)
		w.clock.step(-time.Second)
		ctx, cancel := context.WithTimeout(w.Context(), time.Millisecond)
		defer cancel()
		assert.Equal(w, time.Millisecond, timed(func() { assert.ErrorIs(w, s.Ready(ctx), context.DeadlineExceeded) }))
	})
}

func TestEdgesOfTheEpoch(t *testing.T) {
	inWorld(t, func(w *world) {
		layout := idgen.DefaultLayout()
		s := w.snowflake(idgen.SnowflakeConfig{})
		s.SetRandom(func() uint64 { return 0 })
		w.clock.set(layout.Epoch.Add(-time.Millisecond))
		require.ErrorIs(w, s.Ready(w.Context()), idgen.ErrClockBehind)
		w.clock.set(layout.Epoch)
		assert.Positive(w, w.mint(s, 1, 0)[0], "time, worker and sequence 0 make no ID")

		s = w.snowflake(idgen.SnowflakeConfig{Pool: []idgen.Range{{First: 1023, Last: 1023}}})
		w.clock.set(layout.Epoch.Add((1<<41 - 1) * time.Millisecond))
		assert.Equal(w, time.Millisecond, s.Stats().EpochLeft)
		_, err := w.untilError(s, 0)
		require.ErrorIs(w, err, idgen.ErrExhausted)
		assert.True(w, w.seen[1<<63-1], "the greatest ID is minted")
		for _, step := range []time.Duration{0, time.Millisecond, 100 * year} {
			w.clock.step(step)
			assert.ErrorIs(w, s.Ready(w.Context()), idgen.ErrExhausted)
			assert.ErrorIs(w, w.snowflake(idgen.SnowflakeConfig{Worker: new(1023)}).Ready(w.Context()), idgen.ErrExhausted)
		}
	})
}
