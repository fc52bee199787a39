package idgen

import "errors"

// Errors to test for with [errors.Is]. Any other error from a generator is its store's or its context's.
var (
	// ErrClosed is returned after Close.
	ErrClosed = errors.New("idgen: the generator is closed")
	// ErrLostWrite means that a mark went down. The generator stays stopped.
	ErrLostWrite = errors.New("idgen: the store lost a write, so IDs could repeat")
	// ErrChanged means that the store was first used with another layout or key. The generator stays stopped.
	ErrChanged = errors.New("idgen: the configuration differs from the store's")
	// ErrClockBehind means that the clock is too far behind the last ID, or is before the epoch.
	ErrClockBehind = errors.New("idgen: the clock is behind")
	// ErrNoWorker means that every worker number open to the generator is granted past the present.
	ErrNoWorker = errors.New("idgen: no worker number is free")
	// ErrExhausted means that an epoch, a segment tag or a day's digits have run out.
	ErrExhausted = errors.New("idgen: no IDs are left")
	// ErrNotStarted means that a segment tag has no mark: see [StartSegments].
	ErrNotStarted = errors.New("idgen: the segment tag has no start")
)
