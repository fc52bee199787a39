package idgen

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/opaqueid/opaqueid/store"
)

const (
	firstGrant      = 3 * time.Second
	shortestGrant   = 10 * time.Millisecond
	defaultMaxGrant = time.Minute
	defaultMaxLead  = time.Second
	defaultMaxWait  = 250 * time.Millisecond

	noWorker = -1
)

// SnowflakeConfig configures a [Snowflake]. Only Store is required.
type SnowflakeConfig struct {
	// Store grants worker numbers and time. Generators whose IDs must differ share a store,
	// or else have no worker number in common.
	Store store.Marks
	// Layout defaults to [DefaultLayout].
	Layout Layout

	// Worker fixes the worker number, as in new(7). If it is nil, the store grants one from Pool.
	// A fixed number that has no mark starts a second ahead of the clock, in case it had one and lost it.
	Worker *int
	// Pool is the worker numbers that the store may grant: by default all that the layout has.
	// With a fixed Worker they are its spares, and the default is none.
	Pool []Range
	// Reserved is kept out of Pool, for generators that do not use the store.
	Reserved []Range

	// Clock says what happens when the clock is behind the last ID.
	Clock ClockPolicy
	// MaxGrant is the length to which grants grow; from half of it to all of it is left when a store goes down.
	// The default is a minute, or 3 s with a fixed Worker and no spares, whose restart waits out its last grant.
	MaxGrant time.Duration
	// StoreTimeout bounds each visit to the store. The default is 5 s.
	StoreTimeout time.Duration
	// Now defaults to [time.Now].
	Now func() time.Time
}

// ClockPolicy says what a [Snowflake] does when its next ID would be ahead of the clock, because the clock
// stepped back or the sequence ran out. It counts on, then waits, then moves to a free worker number, and
// then refuses. No setting can cause a duplicate.
type ClockPolicy struct {
	// MaxLead is how far ahead of the clock the generator counts on. The default is 1 s; negative means not at all.
	MaxLead time.Duration
	// MaxWait is how long a call waits for the clock. The default is 250 ms, or 2 s with a fixed Worker and
	// no spares; negative means no longer than one unit of time.
	MaxWait time.Duration
	// Monotonic refuses instead of moving, so that each ID is greater than the generator's last.
	Monotonic bool
}

// NewSnowflake returns a generator, or every mistake in the configuration. It does not touch the store.
func NewSnowflake(c SnowflakeConfig) (*Snowflake, error) {
	var errs mistakes
	errs.store(c.Store, c.StoreTimeout)
	if c.MaxGrant != 0 && c.MaxGrant < shortestGrant {
		errs.add("MaxGrant is %v, and must be at least %v", c.MaxGrant, shortestGrant)
	}
	layout, layoutErr := c.Layout.compile()
	free := c.workerPool(1<<min(max(c.Layout.orDefault().WorkerBits, 1), 30), &errs)
	if err := errors.Join(append(errs, layoutErr)...); err != nil {
		return nil, err
	}

	maxGrant, maxWait := defaultMaxGrant, defaultMaxWait
	if len(free) == 0 { // with nowhere to move, a restart must be able to wait out the last grant
		maxGrant, maxWait = firstGrant, firstGrant-defaultMaxLead
	}
	s := &Snowflake{
		layout:   layout,
		clock:    newMilliClock(c.Now),
		random:   rand.Uint64,
		home:     noWorker,
		pool:     free,
		mayMove:  !c.Clock.Monotonic && len(free) > 0,
		maxLead:  int64(max(cmp.Or(c.Clock.MaxLead, defaultMaxLead), 0) / layout.Unit),
		maxWait:  max(cmp.Or(c.Clock.MaxWait, maxWait), layout.Unit),
		maxGrant: max(int64(cmp.Or(c.MaxGrant, maxGrant)/layout.Unit), 2),
	}
	if c.Worker != nil {
		s.home = *c.Worker
	}
	s.ledger = newLedger(c.Store, c.StoreTimeout, s.dropGrant)
	s.dropGrant()
	return s, nil
}
