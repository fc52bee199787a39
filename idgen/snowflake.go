package idgen

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

// Snowflake mints IDs made of a time, a worker number and a sequence. They sort by time, and take no lock.
//
// Before it uses a worker number for a stretch of time, it has the store grant it that stretch. While IDs are
// being minted, grants are renewed in the background.
type Snowflake struct {
	layout   packing
	clock    *milliClock
	random   func() uint64
	home     int // the fixed worker number, or noWorker
	pool     pool
	mayMove  bool
	maxLead  int64 // in units
	maxGrant int64 // in units
	maxWait  time.Duration
	ledger   *ledger

	grant atomic.Pointer[timeGrant]

	// These belong to the ledger's running job.
	grantLength int64
	leftAhead   []int // worker numbers given up because their marks were ahead of the clock

	waits, moves atomic.Uint64
}

// timeGrant is an unbroken stretch of time on one worker number.
type timeGrant struct {
	worker  int
	end     atomic.Int64 // the first unit that is not ours
	renewAt atomic.Int64
	_       [64]byte     // keeps the fields above off the cache line that every call writes
	last    atomic.Int64 // the last tick used, or the one before the grant's first
	_       [56]byte
}

// NewID returns an ID that no generator on the same store has returned or will return.
// It blocks only for the store, when it has no grant, or for the clock, as [ClockPolicy] allows.
func (s *Snowflake) NewID(ctx context.Context) (int64, error) {
	var stall stall
	for {
		now := s.layout.unitAt(s.clock.milli())
		g := s.grant.Load()
		if tick, ok := s.take(g, now); ok {
			if unit := s.layout.unitOf(tick); unit >= g.renewAt.Load() {
				s.renewInBackground(g, unit)
			}
			return s.layout.pack(tick, g.worker), nil
		}
		if err := s.unblock(ctx, &stall); err != nil {
			return 0, err
		}
	}
}

// take returns the grant's next tick, unless that is outside the grant or too far ahead of the clock.
func (s *Snowflake) take(g *timeGrant, now int64) (tick int64, ok bool) {
	if now < 0 || now >= s.layout.units {
		return 0, false
	}
	for {
		last := g.last.Load()
		tick = last + 1
		if first := s.layout.firstTick(now); tick <= first {
			// Starting each unit at random spreads the low bits over shards, however few IDs are minted.
			tick = first | lowBits(int64(s.random()), s.layout.SequenceBits)
		}
		unit := s.layout.unitOf(tick)
		if unit >= g.end.Load() || unit-now > s.maxLead {
			return 0, false
		}
		if g.last.CompareAndSwap(last, tick) {
			return tick, true
		}
	}
}

// NewIDInShard is NewID with shard in the layout's shard bits, so that id % 2^ShardBits == shard.
func (s *Snowflake) NewIDInShard(ctx context.Context, shard int) (int64, error) {
	if shards := 1 << s.layout.ShardBits; shard < 0 || shard >= shards {
		return 0, fmt.Errorf("idgen: the shard must be from 0 to %d, as Layout.ShardBits is %d", shards-1, s.layout.ShardBits)
	}
	id, err := s.NewID(ctx)
	if err != nil {
		return 0, err
	}
	return id | int64(shard), nil
}

// Ready reports why NewID would fail now. Call it at start-up, where it obtains the first grant,
// or from a readiness probe.
func (s *Snowflake) Ready(ctx context.Context) error {
	_, err := s.NewID(ctx)
	return err
}

// Close stops the generator. It leaves the store open, and the rest of the grant unused.
func (s *Snowflake) Close() error {
	s.ledger.close()
	return nil
}

// SnowflakeStats is the state of a [Snowflake], for metrics.
type SnowflakeStats struct {
	GrantStats
	// Worker is the worker number last granted, or -1.
	Worker int
	// Lead is how far the last ID is ahead of the clock.
	Lead time.Duration
	// EpochLeft is the time until the layout runs out, up to the 292 years that a Duration holds.
	EpochLeft time.Duration
	// StepsBack counts the times that the clock was seen to go back.
	StepsBack uint64
	// Waits counts the times that a call slept for the clock.
	Waits uint64
	// Moves counts changes of worker number.
	Moves uint64
}

// Stats returns the generator's present state.
func (s *Snowflake) Stats() SnowflakeStats {
	now, g := time.UnixMilli(s.clock.milli()), s.grant.Load()
	stats := SnowflakeStats{
		GrantStats: s.ledger.stats(),
		Worker:     g.worker,
		EpochLeft:  max(s.layout.end().Sub(now), 0),
		StepsBack:  s.clock.stepsBack.Load(),
		Waits:      s.waits.Load(),
		Moves:      s.moves.Load(),
	}
	if last := g.last.Load(); last != sealed && g.worker != noWorker {
		stats.Lead = max(time.UnixMilli(s.layout.milliAt(s.layout.unitOf(last))).Sub(now), 0)
	}
	return stats
}
