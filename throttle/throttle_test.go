package throttle_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/throttle"
)

// newThrottle returns a Throttle and the time on its clock.
func newThrottle(t testing.TB, config throttle.Config) (*throttle.Throttle, *time.Time) {
	now := time.Unix(1_800_000_000, 0)
	config.Clock = func() time.Time { return now }
	brake, err := throttle.New(config)
	require.NoError(t, err)
	return brake, &now
}

func spendBudget(t testing.TB, brake *throttle.Throttle, account string) {
	for i := range 10 {
		require.NoError(t, brake.Allow(t.Context(), account))
		require.NoError(t, brake.BadID(t.Context(), account, strconv.Itoa(i)))
	}
}

func assertRefused(t *testing.T, err error, code string, retryAfter time.Duration) {
	t.Helper()
	var refusal *throttle.Error
	require.ErrorAs(t, err, &refusal)
	assert.Equal(t, code, refusal.Code)
	assert.Equal(t, retryAfter, refusal.RetryAfter)
}

func TestBudget(t *testing.T) {
	brake, now := newThrottle(t, throttle.Config{})
	spendBudget(t, brake, "eve")
	valid := brake.Allow(t.Context(), "eve")
	assertRefused(t, valid, throttle.CodeBadIDs, 10*time.Second)
	assert.Equal(t, valid, brake.BadID(t.Context(), "eve", "new"), "a hit and a miss look alike")
	assert.Equal(t, valid, brake.BadID(t.Context(), "eve", "9"))
	assert.NoError(t, brake.Allow(t.Context(), "ada"))

	*now = now.Add(9500 * time.Millisecond)
	assertRefused(t, brake.Allow(t.Context(), "eve"), throttle.CodeBadIDs, time.Second)
	*now = now.Add(500 * time.Millisecond)
	require.NoError(t, brake.Allow(t.Context(), "eve"))
	require.NoError(t, brake.BadID(t.Context(), "eve", "new"))
	assertRefused(t, brake.Allow(t.Context(), "eve"), throttle.CodeBadIDs, 10*time.Second)

	*now = now.Add(time.Hour)
	spendBudget(t, brake, "eve")
	assert.Error(t, brake.Allow(t.Context(), "eve"), "waiting saves up no more than the budget")
}

func TestStaleLinksNeverSpendTheBudget(t *testing.T) {
	brake, now := newThrottle(t, throttle.Config{})
	for i := range 10_000 {
		require.NoError(t, brake.BadID(t.Context(), "ada", strconv.Itoa(i%5)))
		require.NoError(t, brake.Allow(t.Context(), "ada"))
		*now = now.Add(100 * time.Millisecond)
	}
}

func TestConcurrentGuessesCannotOverdraw(t *testing.T) {
	brake, _ := newThrottle(t, throttle.Config{})
	var answered atomic.Int32
	var group sync.WaitGroup
	for i := range 500 {
		group.Go(func() {
			if brake.BadID(t.Context(), "eve", strconv.Itoa(i)) == nil {
				answered.Add(1)
			}
		})
	}
	group.Wait()
	assert.EqualValues(t, 10, answered.Load())
}

func TestRateLimit(t *testing.T) {
	brake, now := newThrottle(t, throttle.Config{Rate: 2, Burst: 3})
	for range 3 {
		require.NoError(t, brake.Allow(t.Context(), "ada"))
	}
	assertRefused(t, brake.Allow(t.Context(), "ada"), throttle.CodeRateLimit, time.Second)
	assert.NoError(t, brake.Allow(t.Context(), "bob"))
	*now = now.Add(500 * time.Millisecond)
	assert.NoError(t, brake.Allow(t.Context(), "ada"))
	assert.Error(t, brake.Allow(t.Context(), "ada"))
}

func TestAccountsAreBounded(t *testing.T) {
	brake, _ := newThrottle(t, throttle.Config{MaxAccounts: 10})
	for i := range 100 {
		spendBudget(t, brake, strconv.Itoa(i))
	}
	for i := range 100 {
		assert.Equal(t, i >= 90, brake.Allow(t.Context(), strconv.Itoa(i)) != nil, i)
	}
}

type brokenShared struct{}

func (brokenShared) Wait(context.Context, string, int, time.Duration) (time.Duration, error) {
	return 0, assert.AnError
}

func (brokenShared) Spend(context.Context, string, string, int, time.Duration) (time.Duration, error) {
	return 0, assert.AnError
}

func TestBudgetHoldsWhileTheSharedStoreIsDown(t *testing.T) {
	var reported error
	brake, _ := newThrottle(t, throttle.Config{Shared: brokenShared{}, OnError: func(_ context.Context, err error) { reported = err }})
	spendBudget(t, brake, "eve")
	assert.Error(t, brake.Allow(t.Context(), "eve"))
	assert.ErrorIs(t, reported, assert.AnError)
}

func TestEveryMistakeIsReported(t *testing.T) {
	_, err := throttle.New(throttle.Config{Budget: -1, Refill: 10, Rate: math.NaN(), Burst: -1, MaxAccounts: -1})
	for _, part := range []string{"budget", "refill", "rate limit", "burst", "accounts"} {
		assert.ErrorContains(t, err, part)
	}
	_, err = throttle.New(throttle.Config{Burst: 5})
	assert.ErrorContains(t, err, "needs a rate limit")
}

func Example() {
	ctx := context.Background()
	brake, _ := throttle.New(throttle.Config{Budget: 2, Refill: time.Hour})
	for _, guess := range []string{"7", "7", "8"} {
		fmt.Println(brake.BadID(ctx, "client:web", guess))
	}
	if refusal, ok := errors.AsType[*throttle.Error](brake.Allow(ctx, "client:web")); ok {
		fmt.Println(refusal.Code)
	}
	// Output:
	// <nil>
	// <nil>
	// <nil>
	// too_many_bad_ids
}

func BenchmarkAllow(b *testing.B) {
	run := func(name string, config throttle.Config, blocked bool) {
		b.Run(name, func(b *testing.B) {
			brake, err := throttle.New(config)
			require.NoError(b, err)
			if blocked {
				spendBudget(b, brake, "eve")
			}
			ctx := b.Context()
			b.ReportAllocs()
			for b.Loop() {
				if err := brake.Allow(ctx, "ada"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("nobody blocked", throttle.Config{}, false)
	run("another blocked", throttle.Config{Refill: time.Hour}, true)
	run("rate limit", throttle.Config{Rate: 1e6, Burst: 1e9}, false)
}
