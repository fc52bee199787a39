package idgen

import (
	"context"
	"time"
)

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
