package idgen

import (
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"time"
)

const (
	// sealed, as a grant's last tick, is past the end of every layout.
	sealed = 1 << 62
	// renewalRetry spaces out background renewals while they fail.
	renewalRetry = 100 * time.Millisecond
)

// busyError says that no worker number is free before the unit freeAt.
type busyError struct {
	freeAt int64
	advice string
}

func (e *busyError) Error() string { return ErrNoWorker.Error() + ": " + e.advice }
func (e *busyError) Unwrap() error { return ErrNoWorker }

func workerKey(worker int) string { return "worker/" + strconv.Itoa(worker) }

// dropGrant leaves the generator with a grant of no time at all.
func (s *Snowflake) dropGrant() {
	s.grant.Store(&timeGrant{worker: noWorker})
}

func (s *Snowflake) renewInBackground(g *timeGrant, unit int64) {
	end, at := g.end.Load(), g.renewAt.Load()
	if unit >= at && g.renewAt.CompareAndSwap(at, unit+1+int64(renewalRetry/s.layout.Unit)) {
		s.startRenewal(g, end, false)
	}
}

// startRenewal renews g, unless another job has done so since it was seen to stop at end.
func (s *Snowflake) startRenewal(g *timeGrant, end int64, move bool) *job {
	return s.ledger.start(func(ctx context.Context) error {
		if s.grant.Load() != g || g.end.Load() != end {
			return nil
		}
		return s.renew(ctx, g, move)
	})
}

// renew lengthens g or replaces it. With move set, g is too far ahead of the clock to be followed.
func (s *Snowflake) renew(ctx context.Context, g *timeGrant, move bool) error {
	if same, err := s.ledger.pin(ctx, "layout", s.layout.String()); err != nil {
		return err
	} else if !same {
		return fmt.Errorf("%w: it was first used with another layout than %v, whose IDs could overlap", ErrChanged, &s.layout)
	}
	now, err := s.unitInEpoch(s.clock.milli())
	if err != nil {
		return err
	}
	from := now
	if move || g.worker == noWorker {
		s.grantLength = min(int64(firstGrant/s.layout.Unit), s.maxGrant)
	} else {
		from = max(now, s.layout.unitOf(g.last.Load())+1)
	}

	soonest := int64(math.MaxInt64)
	for worker := range s.candidates(g, now) {
		freeAt, granted, err := s.claim(ctx, g, worker, now, from, move)
		if granted || err != nil {
			return err
		}
		soonest = min(soonest, freeAt)
	}
	wait := s.span(s.layout.milliAt(now), soonest)
	if len(s.pool) == 0 {
		return &busyError{soonest, fmt.Sprintf("number %d is granted for %v more: another process has it, or the clock "+
			"is or was wrong; wait, or give this process another number or spares", s.home, wait)}
	}
	return &busyError{soonest, fmt.Sprintf("all in the pool are granted for %v or more: "+
		"there are too many generators, or the clock is behind", wait)}
}

// candidates yields the worker numbers to try, best first.
func (s *Snowflake) candidates(g *timeGrant, now int64) iter.Seq[int] {
	best := []int{s.home}
	if now >= g.end.Load() {
		// A clock that flaps would otherwise push one more number's mark into the future at each leap.
		best = append(best, s.leftAhead...)
	}
	best = append(best, g.worker)
	return func(yield func(int) bool) {
		for _, worker := range best {
			if worker != noWorker && !yield(worker) {
				return
			}
		}
		// From a random place, a free number takes about one round trip to find.
		s.pool.from(s.random())(yield)
	}
}

// claim asks for time on one worker number, to be used from the unit from, or says when the number will be free.
func (s *Snowflake) claim(ctx context.Context, g *timeGrant, worker int, now, from int64, move bool) (freeAt int64, granted bool, err error) {
	key := workerKey(worker)
	for {
		start := s.layout.firstUnitFrom(time.UnixMilli(s.ledger.seen[key]))
		extends := !move && worker == g.worker && start == g.end.Load()
		freeAt = start
		if worker == s.home {
			freeAt -= s.maxLead
		}
		if start == s.layout.units && (extends || freeAt <= now) {
			return 0, false, s.epochEnded()
		}
		if !extends && freeAt > now {
			return freeAt, false, nil
		}
		if worker == s.home && s.ledger.seen[key] == 0 {
			// The mark may have gone with the disk of a container whose last IDs were ahead of the clock.
			start = now + min(s.maxLead, int64(defaultMaxLead/s.layout.Unit)) + 1
		}
		end := min(max(now+s.grantLength, max(start, from)+max(s.grantLength/3, 1)), s.layout.units)
		if granted, err = s.ledger.advance(ctx, key, s.layout.milliAt(end)); err != nil {
			return 0, false, err
		}
		if !granted {
			continue
		}

		s.ledger.grants.Add(1)
		s.grantLength = min(2*s.grantLength, s.maxGrant)
		if renewAt := (from + end) / 2; extends {
			g.renewAt.Store(renewAt) // first, or a caller could see the new end as due for renewal
			g.end.Store(end)
		} else {
			s.replace(g, worker, max(start, now), renewAt, end, move)
		}
		return 0, true, nil
	}
}

// replace retires old for a grant of the units [start, end). Unless move is set, IDs go on rising.
func (s *Snowflake) replace(old *timeGrant, worker int, start, renewAt, end int64, move bool) {
	s.leftAhead = slices.DeleteFunc(s.leftAhead, func(w int) bool { return w == worker || w == old.worker })
	if move {
		s.leftAhead = append(s.leftAhead, old.worker)
	}
	if old.worker != noWorker && old.worker != worker {
		s.moves.Add(1)
	}
	g := &timeGrant{worker: worker}
	g.end.Store(end)
	g.renewAt.Store(renewAt)
	if last := old.last.Swap(sealed); !move {
		start = max(start, s.layout.unitOf(last)+1)
	}
	g.last.Store(max(s.layout.firstTick(start)-1, 0)) // 0 is not an ID
	s.grant.Store(g)
}
