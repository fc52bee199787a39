package idgen

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/opaqueid/opaqueid/store"
)

// SerialsConfig configures [Serials]. Store, Tag and Zone are required.
type SerialsConfig struct {
	// Store holds one mark for each date.
	Store store.Marks
	// Tag names the sequence: up to 64 of a-z, 0-9, "_", "." and "-".
	Tag string
	// Zone says when the date changes.
	Zone *time.Location
	// Step is how many numbers one visit to the store fetches. With the default, 1, a day's numbers rise strictly
	// across all hosts. A greater step is faster, but hosts interleave and a restart leaves a gap.
	Step int64
	// StoreTimeout bounds each visit to the store, and the wait for a turn at it. The default is 5 s.
	StoreTimeout time.Duration
	// Now defaults to [time.Now].
	Now func() time.Time
}

// Serial is one of a day's numbers.
type Serial struct {
	// Date has the form 2027-01-02.
	Date string
	// Number starts at 1 each day.
	Number int64
}

// Serials counts from 1 each day. A date and a number never repeat together, whatever the hosts' clocks say.
// Numbers are not gapless: a crash, a lost reply or a caller who gives up skips some.
type Serials struct {
	tag    string
	zone   *time.Location
	step   int64
	now    func() time.Time
	ledger *ledger
	// precheck runs before each grant.
	precheck func(context.Context) error

	turn chan struct{} // a lock that a caller can give up on; it guards last and end
	last Serial
	end  int64

	lastKey string // belongs to the ledger's running job
}

// NewSerials returns a generator, or every mistake in the configuration. It does not touch the store.
func NewSerials(c SerialsConfig) (*Serials, error) {
	var errs mistakes
	errs.store(c.Store, c.StoreTimeout)
	errs.tag(c.Tag)
	if c.Zone == nil {
		errs.add("Zone is nil; state the time zone in which the date changes, such as time.UTC")
	}
	if c.Step < 0 {
		errs.add("Step is %d, and must be positive", c.Step)
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return &Serials{
		tag: c.Tag, zone: c.Zone, step: max(c.Step, 1), now: orSystemClock(c.Now),
		ledger:   newLedger(c.Store, c.StoreTimeout, func() {}),
		precheck: func(context.Context) error { return nil },
		turn:     make(chan struct{}, 1),
	}, nil
}

// Next returns today's next number.
func (s *Serials) Next(ctx context.Context) (Serial, error) {
	if err := s.takeTurn(ctx); err != nil {
		return Serial{}, err
	}
	defer func() { <-s.turn }()
	if err := s.ledger.err(); err != nil {
		return Serial{}, err
	}
	if date := s.today(); date != s.last.Date || s.last.Number == s.end {
		// The grant goes to this caller or to nobody. A later one might have seen a greater number from another host.
		var start, end int64
		err := s.visit(ctx, date, func(ctx context.Context, key string) (err error) {
			start, end, err = s.ledger.reserve(ctx, key, s.step)
			return err
		})
		if err != nil {
			return Serial{}, err
		}
		s.last, s.end = Serial{date, start}, end
	}
	s.last.Number++
	return s.last, nil
}

// Ready reports why today's mark cannot be read. It uses no number.
func (s *Serials) Ready(ctx context.Context) error {
	return s.visit(ctx, s.today(), s.ledger.read)
}

// Close stops the generator. It leaves the store open.
func (s *Serials) Close() error {
	s.ledger.close()
	return nil
}

// Stats returns the generator's counters.
func (s *Serials) Stats() GrantStats { return s.ledger.stats() }

func (s *Serials) today() string { return s.now().In(s.zone).Format(time.DateOnly) }

func (s *Serials) takeTurn(ctx context.Context) error {
	select {
	case s.turn <- struct{}{}:
		return nil
	default:
	}
	ctx, cancel := context.WithTimeout(ctx, s.ledger.timeout)
	defer cancel()
	select {
	case s.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("idgen: waiting for the store: %w", ctx.Err())
	}
}

// visit runs work on a date's key.
func (s *Serials) visit(ctx context.Context, date string, work func(ctx context.Context, key string) error) error {
	key := "serial/" + s.tag + "/" + date
	return s.ledger.run(ctx, func(ctx context.Context) error {
		if err := s.precheck(ctx); err != nil {
			return err
		}
		// An emptied store looks like a new day, unless the last day's mark is missed.
		if s.lastKey != "" && s.lastKey != key {
			if err := s.ledger.read(ctx, s.lastKey); err != nil {
				return err
			}
		}
		s.lastKey = key
		return work(ctx, key)
	})
}
