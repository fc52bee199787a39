package idgen

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"
)

// maxJobs ends a call whose grants keep running out before they arrive.
const maxJobs = 16

// stall is what one call has spent so far on being blocked.
type stall struct {
	jobs   int
	waited time.Duration
}

// unblock applies the clock policy to a call that could not take a tick. If it returns nil, the call tries again.
func (s *Snowflake) unblock(ctx context.Context, stall *stall) error {
	if err := errors.Join(s.ledger.err(), ctx.Err()); err != nil {
		return err
	}
	g := s.grant.Load()
	last, end := g.last.Load(), g.end.Load()
	if last == sealed {
		runtime.Gosched() // its successor is about to be stored
		return nil
	}
	milli := s.clock.milli()
	now, err := s.unitInEpoch(milli)
	if err != nil {
		return err
	}

	next, move := max(now, s.layout.unitOf(last+1)), false
	switch {
	case next-now > s.maxLead:
		if waited, err := s.waitUntil(ctx, stall, milli, next-s.maxLead); waited {
			return err
		}
		if !s.mayMove {
			return fmt.Errorf("%w the last ID by %v, and the generator may not move to another worker number",
				ErrClockBehind, s.span(milli, next))
		}
		move = true
	case next >= s.layout.units:
		return s.epochEnded()
	case next < end:
		return nil
	}

	if stall.jobs++; stall.jobs > maxJobs {
		return errors.New("idgen: grants keep running out before they arrive: the store is too slow for MaxGrant, or the clock keeps jumping")
	}
	err = s.startRenewal(g, end, move).wait(ctx)
	if busy, ok := errors.AsType[*busyError](err); ok {
		if waited, err := s.waitUntil(ctx, stall, s.clock.milli(), busy.freeAt); waited {
			return err
		}
	}
	return err
}

// waitUntil sleeps from milli to the start of a unit, unless that would take the call past MaxWait.
func (s *Snowflake) waitUntil(ctx context.Context, stall *stall, milli, unit int64) (waited bool, err error) {
	wait := max(s.span(milli, unit), 0)
	if wait > s.maxWait-stall.waited {
		return false, nil
	}
	s.waits.Add(1)
	if err := sleep(ctx, wait); err != nil {
		return true, fmt.Errorf("idgen: waiting for the clock: %w", err)
	}
	// Queueing at the layout's rate limit is no fault of the clock's, and must not end in a move or an error.
	if wait > s.layout.Unit || s.clock.milli() <= milli {
		stall.waited += wait
	}
	return true, nil
}

// span returns the time from a Unix millisecond to the start of a unit.
func (s *Snowflake) span(milli, unit int64) time.Duration {
	return time.UnixMilli(s.layout.milliAt(unit)).Sub(time.UnixMilli(milli))
}

func (s *Snowflake) unitInEpoch(milli int64) (int64, error) {
	switch now := s.layout.unitAt(milli); {
	case now < 0:
		return 0, fmt.Errorf("%w the layout's epoch: it reads %v", ErrClockBehind, time.UnixMilli(milli).UTC())
	case now >= s.layout.units:
		return 0, s.epochEnded()
	default:
		return now, nil
	}
}

func (s *Snowflake) epochEnded() error {
	return fmt.Errorf("%w: the layout's epoch ends at %v", ErrExhausted, s.layout.end())
}
