package idgen

import "sync"

// SetRandom replaces the generator's source of chance with a seeded one, which need not be safe for concurrent use.
func (s *Snowflake) SetRandom(random func() uint64) {
	var mu sync.Mutex
	s.random = func() uint64 {
		mu.Lock()
		defer mu.Unlock()
		return random()
	}
}
