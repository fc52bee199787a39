package idgen

import (
	"context"
	"sync/atomic"
	"time"
)

// milliClock reads the wall clock in milliseconds, and counts its steps back.
//
// The system's monotonic clock costs half as much to read as time.Now, which reads both. So it tells when
// a millisecond is over, and only then is the wall clock read again.
type milliClock struct {
	now      func() time.Time
	injected bool
	origin   time.Time

	last       atomic.Int64 // the latest reading
	freshUntil atomic.Int64 // when last's millisecond ends, in nanoseconds since origin
	stepsBack  atomic.Uint64
}

func newMilliClock(now func() time.Time) *milliClock {
	return &milliClock{now: orSystemClock(now), injected: now != nil, origin: time.Now()}
}

// milli returns the Unix millisecond.
func (c *milliClock) milli() int64 {
	var elapsed int64
	if !c.injected {
		if elapsed = int64(time.Since(c.origin)); elapsed < c.freshUntil.Load() {
			return c.last.Load()
		}
	}
	before := c.last.Load() // loaded first, so that another goroutine's later reading is not taken for a step
	now := c.now()
	milli := now.UnixMilli()
	if milli != before {
		if !c.last.CompareAndSwap(before, milli) {
			return milli
		}
		if milli < before {
			c.stepsBack.Add(1)
		}
	}
	if !c.injected {
		c.freshUntil.Store(elapsed + 1e6 - int64(now.Nanosecond())%1e6)
	}
	return milli
}

func orSystemClock(now func() time.Time) func() time.Time {
	if now == nil {
		return time.Now
	}
	return now
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
