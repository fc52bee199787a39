package idgen

// SetRandom replaces the generator's source of chance, so that a simulation follows from its seed.
func (s *Snowflake) SetRandom(random func() uint64) { s.random = random }
