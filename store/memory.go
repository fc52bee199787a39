package store

import (
	"context"
	"hash/maphash"
	"sync"
	"time"
)

// DefaultNonceCapacity is twice what 60,000 requests a second need under the default window.
const DefaultNonceCapacity = 8_000_000

var processStart = time.Now()

// MemoryConfig configures MemoryNonces. The zero value is ready for use.
type MemoryConfig struct {
	// Capacity is the most live nonces to hold, at about 24 bytes each, taken as needed.
	// The default is DefaultNonceCapacity.
	Capacity int
	// Since is when the store's memory begins: signatures created before that second are refused,
	// because an earlier process may have accepted them. The default is the start of this process.
	Since time.Time
}

// MemoryNonces is a bounded nonce store for one process.
//
// The first half of its capacity is open to all. Of the second half an account may hold no more
// than is still free, so that a flood is stopped while there is room for the others.
type MemoryNonces struct {
	seed     maphash.Seed
	since    int64
	capacity int

	mu        sync.Mutex
	now       int64
	forgotten int64 // the highest expiry dropped; it never goes back, whatever the clock does
	live      int
	cohorts   map[int64]*cohort // by expiry
	held      map[uint64]int    // by account: live nonces in the second half
	tables    [256]fingerprints // many, so that rebuilding one is a short pause
}

// A cohort counts the nonces that expire in the same second.
type cohort struct {
	live int
	held map[uint64]int
}

// NewMemoryNonces returns an empty store.
func NewMemoryNonces(config MemoryConfig) *MemoryNonces {
	if config.Capacity <= 0 {
		config.Capacity = DefaultNonceCapacity
	}
	if config.Since.IsZero() {
		config.Since = processStart
	}
	return &MemoryNonces{
		seed:     maphash.MakeSeed(),
		since:    config.Since.Unix(),
		capacity: config.Capacity,
		cohorts:  map[int64]*cohort{},
		held:     map[uint64]int{},
	}
}

// Claim implements Nonces.
func (m *MemoryNonces) Claim(_ context.Context, nonce Nonce) error {
	// A collision, about one claim in 10^12 when full, refuses a request and never admits one.
	fingerprint := maphash.Comparable(m.seed, [2]string{nonce.KeyID, nonce.Value})

	m.mu.Lock()
	defer m.mu.Unlock()
	if nonce.Now != m.now {
		m.expire(nonce.Now)
	}
	if nonce.Created < m.since || nonce.Expires <= m.forgotten {
		return ErrForgotten
	}
	table := &m.tables[uint8(fingerprint)]
	slot, found := table.find(fingerprint, m.forgotten)
	if found {
		return ErrReplayed
	}
	if !m.reserve(nonce.Account, nonce.Expires) {
		return ErrFull
	}
	table.put(slot, fingerprint, nonce.Expires)
	return nil
}

// reserve counts one more nonce, if the account has room for it.
func (m *MemoryNonces) reserve(account string, expires int64) bool {
	due := m.cohorts[expires]
	if due == nil {
		due = &cohort{held: map[uint64]int{}}
		m.cohorts[expires] = due
	}
	if free := m.capacity - m.live; free <= m.live {
		owner := maphash.String(m.seed, account)
		if m.held[owner] >= free {
			return false
		}
		m.held[owner]++
		due.held[owner]++
	}
	due.live++
	m.live++
	return true
}

// expire drops the nonces whose last second has passed.
func (m *MemoryNonces) expire(now int64) {
	m.now = now
	for expires, due := range m.cohorts {
		if expires >= now {
			continue
		}
		m.forgotten = max(m.forgotten, expires)
		m.live -= due.live
		for owner, count := range due.held {
			if m.held[owner] -= count; m.held[owner] == 0 {
				delete(m.held, owner)
			}
		}
		delete(m.cohorts, expires)
	}
	m.tables[uint8(now)].rebuild(m.forgotten) // in turn, to give memory back after a burst
}
