package idgen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/opaqueid/opaqueid/store"
)

const (
	defaultSegmentStep = 1000
	// A segment should last from segmentLife to twice that.
	segmentLife = 15 * time.Minute
)

// SegmentsConfig configures [Segments]. Store and Tag are required.
type SegmentsConfig struct {
	// Store holds the tag's mark.
	Store store.Marks
	// Tag names the sequence, usually after its table: up to 64 of a-z, 0-9, "_", "." and "-".
	Tag string
	// Step is the size of the first segment, and the least. The default is 1,000, or MaxStep if that is less.
	Step int64
	// MaxStep is the greatest size of a segment. By default there is no limit.
	MaxStep int64
	// StoreTimeout bounds each visit to the store, and how long a caller waits out failures. The default is 5 s.
	StoreTimeout time.Duration
	// Now times how fast IDs are used. It defaults to [time.Now].
	Now func() time.Time
}

// Segments mints small, dense IDs from blocks that a store grants, as Meituan's Leaf does. No clock is involved.
//
// Once a tenth of a segment is used, the next is fetched in the background. The step doubles or halves so that
// a segment lasts 15 to 30 minutes. One generator's IDs rise; a restart leaves a gap.
type Segments struct {
	key              string
	minStep, maxStep int64
	now              func() time.Time
	ledger           *ledger
	current          atomic.Pointer[segment]
	waits            atomic.Uint64

	mu       sync.Mutex
	spare    *segment
	step     int64
	finished int64 // IDs in the segments before current

	// These belong to the ledger's running job.
	loadedAt     time.Time
	issuedAtLoad int64
}

type segment struct {
	start, size int64
	prefetchAt  atomic.Int64
	_           [64]byte     // keeps the fields above off the cache line that every call writes
	used        atomic.Int64 // passes size when callers find the segment spent
	_           [56]byte
}

func segmentKey(tag string) string { return "segment/" + tag }

// StartSegments makes sure that no segment granted from now on holds an ID below first. It never lowers the mark.
//
// Call it once for each tag, from a migration: with 1 for a new table, or above the greatest ID of a table that
// leaves auto-increment. Called at each start-up with a constant, it would hide the loss of the store.
func StartSegments(ctx context.Context, marks store.Marks, tag string, first int64) error {
	var errs mistakes
	errs.store(marks, 0)
	errs.tag(tag)
	if first < 1 {
		errs.add("the first ID is %d, and must be at least 1", first)
	}
	if len(errs) > 0 {
		return errors.Join(errs...)
	}
	l, key := newLedger(marks, 0, nil), segmentKey(tag)
	for l.seen[key] < first {
		if _, err := l.advance(ctx, key, first); err != nil {
			return err
		}
	}
	return nil
}

// NewSegments returns a generator, or every mistake in the configuration. It does not touch the store.
func NewSegments(c SegmentsConfig) (*Segments, error) {
	maxStep := cmp.Or(c.MaxStep, math.MaxInt64)
	step := cmp.Or(c.Step, min(defaultSegmentStep, maxStep))
	var errs mistakes
	errs.store(c.Store, c.StoreTimeout)
	errs.tag(c.Tag)
	if step < 1 || step > maxStep {
		errs.add("Step is %d and MaxStep is %d; both must be positive, and Step no greater", c.Step, c.MaxStep)
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	s := &Segments{key: segmentKey(c.Tag), minStep: step, maxStep: maxStep, step: step, now: orSystemClock(c.Now)}
	s.ledger = newLedger(c.Store, c.StoreTimeout, s.dropSegments)
	s.dropSegments()
	return s, nil
}

// NewID returns the next ID. With both segments spent it waits for the store, through failures too,
// until ctx ends or StoreTimeout has passed.
func (s *Segments) NewID(ctx context.Context) (int64, error) {
	for {
		seg := s.current.Load()
		if used := seg.used.Add(1); used <= seg.size {
			if used >= seg.prefetchAt.Load() {
				s.prefetch(seg, used)
			}
			return seg.start + used - 1, nil
		}
		if err := s.replace(ctx, seg); err != nil {
			return 0, err
		}
	}
}

// Ready reports why NewID would fail now. It fetches a segment if there is none, and uses no ID.
func (s *Segments) Ready(ctx context.Context) error {
	if seg := s.current.Load(); seg.used.Load() >= seg.size {
		return s.replace(ctx, seg)
	}
	return nil
}

// Close stops the generator. It leaves the store open, and the rest of its segments unused.
func (s *Segments) Close() error {
	s.ledger.close()
	return nil
}

// SegmentsStats is the state of [Segments], for metrics.
type SegmentsStats struct {
	GrantStats
	// Step is the size of the last segment asked for.
	Step int64
	// Left is how many IDs can be minted without the store.
	Left int64
	// Waits counts the times that a call waited for the store.
	Waits uint64
}

// Stats returns the generator's present state.
func (s *Segments) Stats() SegmentsStats {
	s.mu.Lock()
	defer s.mu.Unlock()
	seg := s.current.Load()
	left := max(seg.size-seg.used.Load(), 0)
	if s.spare != nil {
		left += s.spare.size
	}
	return SegmentsStats{GrantStats: s.ledger.stats(), Step: s.step, Left: left, Waits: s.waits.Load()}
}

// prefetch asks for seg's successor, and again after each hundredth of seg until that has come.
func (s *Segments) prefetch(seg *segment, used int64) {
	if at := seg.prefetchAt.Load(); used >= at && seg.prefetchAt.CompareAndSwap(at, used+max(seg.size/100, 1)) {
		s.startLoad(seg)
	}
}

// replace returns once spent is no longer the current segment.
func (s *Segments) replace(ctx context.Context, spent *segment) error {
	for began := time.Now(); !s.useSpare(spent); {
		s.waits.Add(1)
		err := s.startLoad(spent).wait(ctx)
		if err != nil && (!mayPass(err) || time.Since(began) >= s.ledger.timeout) {
			return err
		}
	}
	return nil
}

func (s *Segments) useSpare(spent *segment) (replaced bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current.Load() == spent && s.spare != nil {
		s.current.Store(s.spare)
		s.spare = nil
		s.finished += spent.size
	}
	return s.current.Load() != spent
}

// startLoad fetches the segment that follows seg, unless it has been fetched.
func (s *Segments) startLoad(seg *segment) *job {
	return s.ledger.start(func(ctx context.Context) error {
		s.mu.Lock()
		needed := s.spare == nil && s.current.Load() == seg
		step, issued := s.step, s.finished+min(seg.used.Load(), seg.size)
		s.mu.Unlock()
		if !needed {
			return nil
		}
		if err := s.checkStarted(ctx); err != nil {
			return err
		}
		now := s.now()
		step = s.adapt(step, issued-s.issuedAtLoad, now.Sub(s.loadedAt))
		start, end, err := s.ledger.reserve(ctx, s.key, step)
		if err != nil {
			return err
		}
		s.loadedAt, s.issuedAtLoad = now, issued
		seg.prefetchAt.Store(math.MaxInt64)

		next := &segment{start: start, size: end - start}
		next.prefetchAt.Store(next.size / 10)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.spare, s.step = next, step
		return nil
	})
}

func (s *Segments) checkStarted(ctx context.Context) error {
	if s.ledger.seen[s.key] > 0 {
		return nil
	}
	if err := s.ledger.read(ctx, s.key); err != nil || s.ledger.seen[s.key] > 0 {
		return err
	}
	return fmt.Errorf("%w: the store has no mark %s, so it is new or has lost its data; "+
		"call idgen.StartSegments with a number above every ID in use", ErrNotStarted, s.key)
}

// adapt returns the next step, given how many IDs were issued in the time since the last load.
func (s *Segments) adapt(step, issued int64, elapsed time.Duration) int64 {
	if issued == 0 {
		return step
	}
	switch life := elapsed.Seconds() * float64(step) / float64(issued); {
	case life < segmentLife.Seconds():
		return step + min(step, s.maxStep-step)
	case life > 2*segmentLife.Seconds():
		return max(step/2, s.minStep)
	}
	return step
}

func (s *Segments) dropSegments() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current.Store(&segment{})
	s.spare = nil
}
