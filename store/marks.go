package store

import (
	"context"
	"errors"
	"fmt"
	"regexp"
)

// Marks keeps one rising number, a mark, for each key. It is all that package idgen needs of a store.
// Implementations are safe for concurrent use and pass storetest.Marks.
type Marks interface {
	// Advance sets key to next only if it equals old; a missing key is 0. It returns the mark after the call.
	//
	// ok grants the range [old, next) to the caller for ever, so it is reported only once the write is durable,
	// and never inferred from finding next in the store. After an error the write may or may not have happened.
	// With next == old, Advance reads the mark and writes nothing.
	Advance(ctx context.Context, key string, old, next int64) (cur int64, ok bool, err error)
}

// ErrCorruptMark means that a store holds something other than a mark under a key.
var ErrCorruptMark = errors.New("the stored mark is corrupt")

// MaxMarkKey is the greatest length of a mark's key, in bytes.
const MaxMarkKey = 128

// Keys have no capitals, so that they stay distinct in case-insensitive columns and file systems.
var markKey = regexp.MustCompile(`^[a-z0-9][a-z0-9_./-]*$`)

// CheckAdvance reports why its arguments are not valid for [Marks.Advance]. Implementations call it first.
func CheckAdvance(key string, old, next int64) error {
	switch {
	case len(key) > MaxMarkKey:
		return fmt.Errorf("store: a key has %d bytes, and the limit is %d", len(key), MaxMarkKey)
	case !markKey.MatchString(key):
		return fmt.Errorf("store: key %q must start with a-z or 0-9, and go on with those and _ . / -", key)
	case old < 0 || next < old:
		return fmt.Errorf("store: mark %s cannot go from %d to %d: marks start at 0 and only rise", key, old, next)
	}
	return nil
}
