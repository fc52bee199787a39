package idgen_test

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/idgen"
	"github.com/opaqueid/opaqueid/store"
)

func TestSnowflakeReportsEveryMistake(t *testing.T) {
	_, err := idgen.NewSnowflake(idgen.SnowflakeConfig{
		Worker: new(1024), Pool: []idgen.Range{{First: 5, Last: 4}}, MaxGrant: 60, StoreTimeout: -1,
	})
	for _, cause := range []string{"Store is nil", "worker number is 1024", "5 to 4", "MaxGrant", "StoreTimeout"} {
		assert.ErrorContains(t, err, cause)
	}
	for cause, config := range map[string]idgen.SnowflakeConfig{
		"worker number is -1":     {Worker: new(-1)},
		"number 3 is reserved":    {Worker: new(3), Reserved: []idgen.Range{{First: 0, Last: 9}}},
		"leaves no worker number": {Reserved: []idgen.Range{{First: 0, Last: 1023}}},
		"1024 to 1055":            {Pool: []idgen.Range{idgen.TwitterLayout().Datacenter(32)}},
		"Layout.Epoch":            {Layout: idgen.Layout{TimeBits: 41}},
		"Layout.Unit":             {Layout: idgen.Layout{Unit: time.Microsecond}},
		"has 64 bits":             {Layout: idgen.Layout{TimeBits: 42, WorkerBits: 10, SequenceBits: 12}},
	} {
		_, err := idgen.NewSnowflake(config)
		assert.ErrorContains(t, err, cause)
	}
}

func TestSnowflakeMarksArePinned(t *testing.T) {
	inWorld(t, func(w *world) {
		s := w.snowflake(idgen.SnowflakeConfig{Worker: new(7)})
		assert.Empty(w, w.marks.marks, "the constructor touches no store")
		w.mint(s, 1, 0)
		assert.Equal(w, map[string]int64{"layout": 3514406343530195499, "worker/7": 1798891203000}, w.marks.marks)
	})
}

func TestChangedLayoutIsRefused(t *testing.T) {
	inWorld(t, func(w *world) {
		w.mint(w.snowflake(idgen.SnowflakeConfig{}), 1, 0)
		w.mint(w.snowflake(idgen.SnowflakeConfig{Layout: idgen.TwitterLayout()}), 1, 0)
		for _, change := range []func(*idgen.Layout){
			func(l *idgen.Layout) { l.Epoch = l.Epoch.Add(time.Millisecond) },
			func(l *idgen.Layout) { l.Unit *= 2 },
			func(l *idgen.Layout) { l.WorkerBits, l.SequenceBits = 9, 13 },
			func(l *idgen.Layout) { l.TimeBits, l.ShardBits = 40, 1 },
			func(l *idgen.Layout) { l.SequenceFirst = true },
		} {
			layout := idgen.DefaultLayout()
			change(&layout)
			assert.ErrorIs(w, w.snowflake(idgen.SnowflakeConfig{Layout: layout}).Ready(w.Context()), idgen.ErrChanged)
		}
	})
}

func TestGeneratorsInOneProcessAreDisjoint(t *testing.T) {
	marks := store.NewDir(t.TempDir())
	var callers sync.WaitGroup
	minted := make([][]int64, 8)
	for first := 0; first < len(minted); first += 4 {
		s, err := idgen.NewSnowflake(idgen.SnowflakeConfig{Store: marks, MaxGrant: 200 * time.Millisecond, StoreTimeout: time.Minute})
		require.NoError(t, err)
		t.Cleanup(func() { _ = s.Close() })
		for i := first; i < first+4; i++ {
			callers.Go(func() {
				for range 50_000 {
					id, err := s.NewID(t.Context())
					if err != nil {
						t.Error(err)
						return
					}
					minted[i] = append(minted[i], id)
				}
			})
		}
	}
	callers.Wait()
	all := slices.Concat(minted...)
	slices.Sort(all)
	assert.Equal(t, 8*50_000, len(slices.Compact(all)))
}

func TestCallersRaceWithChangesOfWorker(t *testing.T) {
	inWorld(t, func(w *world) {
		calls := 0
		w.marks.setFaults(func() fault {
			calls++
			return fault{repeated: calls%4 == 0} // spoils a renewal, so that the generator changes number
		})
		layout := idgen.DefaultLayout()
		layout.SequenceBits = 4
		s := w.snowflake(idgen.SnowflakeConfig{Layout: layout, MaxGrant: 20 * time.Millisecond})
		minted := make([][]int64, 8)
		var callers sync.WaitGroup
		for i := range minted {
			callers.Go(func() {
				for len(minted[i]) < 3000 {
					if id, err := s.NewID(w.Context()); err == nil {
						minted[i] = append(minted[i], id)
					} else if !assert.ErrorContains(w, err, "keep running out") {
						return
					}
				}
			})
		}
		callers.Wait()
		for _, ids := range minted {
			require.True(w, slices.IsSorted(ids), "each caller's IDs rise")
		}
		all := slices.Concat(minted...)
		slices.Sort(all)
		assert.Equal(w, 8*3000, len(slices.Compact(all)))
		assert.Greater(w, s.Stats().Moves, uint64(10))
	})
}

func TestIdenticalContainersTakeDifferentNumbers(t *testing.T) {
	inWorld(t, func(w *world) {
		config := idgen.SnowflakeConfig{
			Layout:   idgen.TwitterLayout(),
			Pool:     []idgen.Range{idgen.TwitterLayout().Datacenter(1), {First: 60, Last: 63}},
			Reserved: []idgen.Range{{First: 0, Last: 55}, {First: 58, Last: 59}},
		}
		var machines []int
		for range 6 {
			s := w.snowflake(config)
			s.SetRandom(func() uint64 { return 0 })
			parts := w.split(config.Layout, w.mint(s, 1, 0)[0])
			assert.Equal(w, 1, parts.Datacenter)
			machines = append(machines, parts.Machine)
		}
		assert.ElementsMatch(w, []int{24, 25, 28, 29, 30, 31}, machines)
		assert.ErrorIs(w, w.snowflake(config).Ready(w.Context()), idgen.ErrNoWorker)
	})
}

func TestRestartsReuseWorkerNumbers(t *testing.T) {
	inWorld(t, func(w *world) {
		for range 5000 {
			w.mint(w.snowflake(idgen.SnowflakeConfig{}), 2, 10*time.Millisecond)
		}
		assert.LessOrEqual(w, len(w.marks.marks), 1+1024)
	})
}

func TestFixedWorkerWaitsOutItsLastGrant(t *testing.T) {
	inWorld(t, func(w *world) {
		var ids []int64
		for restart := range 100 {
			s := w.snowflake(idgen.SnowflakeConfig{Worker: new(5)})
			require.LessOrEqual(w, timed(func() { ids = append(ids, w.mint(s, 1, 0)...) }), 2*time.Second)
			ids = append(ids, w.mint(s, restart, 70*time.Millisecond)...)
		}
		assert.IsIncreasing(w, ids)
	})
}

func TestFixedWorkerRestartsOnAFreshDisk(t *testing.T) {
	inWorld(t, func(w *world) {
		for range 5 {
			s := w.snowflake(idgen.SnowflakeConfig{Layout: tinyLayout(), Worker: new(1)})
			w.mint(s, 5000, 0)
			require.Equal(w, time.Second, s.Stats().Lead)
			w.marks.flush()
		}
	})
}

func TestFixedWorkerReturnsFromItsSpare(t *testing.T) {
	inWorld(t, func(w *world) {
		config := idgen.SnowflakeConfig{Worker: new(5), Pool: []idgen.Range{{First: 6, Last: 6}}}
		w.mint(w.snowflake(config), 1, 0)
		ids := w.mint(w.snowflake(config), 100, 100*time.Millisecond)
		assert.IsIncreasing(w, ids)
		assert.Equal(w, 6, w.split(config.Layout, ids[0]).Worker)
		assert.Equal(w, 5, w.split(config.Layout, ids[99]).Worker)
	})
}

func TestPausedPastTheGrant(t *testing.T) {
	inWorld(t, func(w *world) {
		config := idgen.SnowflakeConfig{Layout: tinyLayout(), Pool: []idgen.Range{{First: 0, Last: 1}}}
		paused, successor := w.snowflake(config), w.snowflake(config)
		for _, s := range []*idgen.Snowflake{paused, successor} {
			s.SetRandom(func() uint64 { return 0 })
			w.mint(s, 1000, 0)
			require.Zero(w, s.Stats().Worker)
			if s == paused {
				time.Sleep(time.Minute)
			}
		}
		w.mint(paused, 1000, 0)
		assert.Equal(w, 1, paused.Stats().Worker)
	})
}

func TestStoreDown(t *testing.T) {
	for name, f := range map[string]fault{"refusing": {down: true}, "hanging": {before: time.Hour}, "losing replies": {replyLost: true}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				s := w.snowflake(idgen.SnowflakeConfig{})
				w.mint(s, 300, time.Second)
				w.marks.fail(math.MaxInt, f)
				served, err := w.untilError(s, time.Second)
				require.ErrorIs(w, err, errStoreDown)
				assert.InDelta(w, 45*time.Second, served, float64(15*time.Second))
				assert.LessOrEqual(w, timed(func() { assert.Error(w, s.Ready(w.Context())) }), 5*time.Second)
				assert.NotZero(w, s.Stats().GrantFailures)

				w.marks.setFaults(nil)
				w.mint(s, 10, time.Second)
			})
		})
	}
}

func TestOneLostReplyCostsNoCall(t *testing.T) {
	for _, config := range []idgen.SnowflakeConfig{{}, {Worker: new(1)}} {
		inWorld(t, func(w *world) {
			s := w.snowflake(config)
			ids := w.mint(s, 10, 100*time.Millisecond)
			w.marks.fail(1, fault{replyLost: true})
			assert.IsIncreasing(w, append(ids, w.mint(s, 100, 100*time.Millisecond)...))
			assert.EqualValues(w, 1, s.Stats().GrantFailures)
		})
	}
}

func TestRenewalsBlockNoCall(t *testing.T) {
	inWorld(t, func(w *world) {
		w.marks.fail(math.MaxInt, fault{before: 200 * time.Millisecond})
		s := w.snowflake(idgen.SnowflakeConfig{})
		require.NoError(w, s.Ready(w.Context()))
		assert.Equal(w, 10*time.Minute, timed(func() { w.mint(s, 6000, 100*time.Millisecond) }))
		assert.InDelta(w, 24, s.Stats().Grants, 2, "grants grow to a minute, and are renewed half way")
	})
}

func TestStoreSlowerThanAGrant(t *testing.T) {
	inWorld(t, func(w *world) {
		w.marks.fail(math.MaxInt, fault{after: time.Second})
		s := w.snowflake(idgen.SnowflakeConfig{MaxGrant: 100 * time.Millisecond})
		assert.ErrorContains(w, s.Ready(w.Context()), "too slow")
	})
}

func TestStoreFlushedUnderASnowflake(t *testing.T) {
	inWorld(t, func(w *world) {
		s := w.snowflake(idgen.SnowflakeConfig{})
		w.mint(s, 1, 0)
		w.marks.flush()
		served, err := w.untilError(s, 100*time.Millisecond)
		require.ErrorIs(w, err, idgen.ErrLostWrite)
		assert.Less(w, served, 2*time.Second, "it stops at the renewal, without using up its grant")
		time.Sleep(time.Hour)
		assert.ErrorIs(w, s.Ready(w.Context()), idgen.ErrLostWrite)
	})
}

func TestCorruptStateFile(t *testing.T) {
	path := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(path, "worker+1.mark"), nil, 0o600))
	s, err := idgen.NewSnowflake(idgen.SnowflakeConfig{Store: store.NewDir(path), Worker: new(1)})
	require.NoError(t, err)
	assert.ErrorIs(t, s.Ready(t.Context()), store.ErrCorruptMark)
}

func TestCloseEndsAVisitToTheStore(t *testing.T) {
	inWorld(t, func(w *world) {
		idle, busy := w.snowflake(idgen.SnowflakeConfig{}), w.snowflake(idgen.SnowflakeConfig{})
		w.mint(idle, 1, 0)
		require.NoError(w, idle.Close())
		assert.ErrorIs(w, idle.Ready(w.Context()), idgen.ErrClosed)

		w.marks.fail(1, fault{before: time.Hour})
		time.AfterFunc(time.Second, func() { _ = busy.Close() })
		assert.Equal(w, time.Second, timed(func() { assert.ErrorIs(w, busy.Ready(w.Context()), idgen.ErrClosed) }))
	})
}

func TestLowBitsAreEvenAtALowRate(t *testing.T) {
	inWorld(t, func(w *world) {
		s := w.snowflake(idgen.SnowflakeConfig{})
		s.SetRandom(rand.NewPCG(1, 2).Uint64)
		var tables [2][16]int
		for i, id := range w.mint(s, 2*16*500, 100*time.Millisecond) {
			tables[i%2][id%16]++
		}
		for _, rows := range slices.Concat(tables[0][:], tables[1][:]) {
			assert.InDelta(w, 500, rows, 100)
		}
	})
}

func TestShards(t *testing.T) {
	inWorld(t, func(w *world) {
		layout := idgen.DefaultLayout()
		layout.WorkerBits, layout.ShardBits = 6, 4
		s := w.snowflake(idgen.SnowflakeConfig{Layout: layout, Worker: new(63)})
		for shard := range 16 {
			id, err := s.NewIDInShard(w.Context(), shard)
			require.NoError(w, err)
			assert.EqualValues(w, shard, id%16)
			assert.Equal(w, shard, w.split(layout, id).Shard)
			assert.Equal(w, 63, w.split(layout, id).Worker)
		}
		for _, shard := range []int{-1, 16} {
			_, err := s.NewIDInShard(w.Context(), shard)
			assert.ErrorContains(w, err, "from 0 to 15")
		}
	})
}

func TestStatefulSetOrdinal(t *testing.T) {
	for name, want := range map[string]int{"web-0": 0, "my-2-app-17": 17, "web-3.web.default.svc\r\n": 3} {
		got, err := idgen.StatefulSetOrdinal(name)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, name := range []string{"", "7", "-7", "web", "web-", "web-5d4f8-x2b4z", "web-+1", "10.0.0.7"} {
		_, err := idgen.StatefulSetOrdinal(name)
		assert.ErrorContains(t, err, "StatefulSet", name)
	}
	// A pod on the host's network has the node's name, and these would all be number 7.
	for _, name := range []string{"ip-10-0-1-7", "ip-10-0-2-7.ec2.internal", "10-0-3-7.default.pod"} {
		_, err := idgen.StatefulSetOrdinal(name)
		assert.ErrorContains(t, err, "IP address", name)
	}
}
