package store

import (
	"context"
	"errors"
)

// Nonces remembers which signatures have been used. It must be safe for concurrent use.
type Nonces interface {
	// Claim records the nonce and returns nil for exactly one of all claims with the same KeyID and
	// Value, until Expires has passed. It never drops a live nonce to make room. The refusals are
	// ErrReplayed, ErrForgotten and ErrFull; any other error means that the store is unavailable.
	Claim(ctx context.Context, nonce Nonce) error
}

// A Nonce is the single-use value of one verified signature. Times are Unix seconds.
type Nonce struct {
	// KeyID and Value identify the nonce. Both are printable ASCII.
	KeyID, Value string
	// Account is whose share of the store the nonce takes up. One account may have many keys.
	Account string
	// Created is when the signature says that it was made.
	Created int64
	// Expires is the last second in which the signature can pass.
	Expires int64
	// Now is the verifier's time.
	Now int64
	// Latest is the highest Created that the verifier accepts at Now. A store that finds that it
	// has lost nonces cannot vouch for any signature up to it.
	Latest int64
}

var (
	// ErrReplayed reports a nonce that was claimed before.
	ErrReplayed = errors.New("the nonce was used before")

	// ErrForgotten reports a signature from a time that the store has no record of.
	ErrForgotten = errors.New("the signature is older than the nonce store's memory")

	// ErrFull reports that the store, or the account's share of it, has no room.
	ErrFull = errors.New("the nonce store is full")
)
