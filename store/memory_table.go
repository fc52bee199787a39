package store

// fingerprints is a set with linear probing whose members lapse without being deleted.
// Unlike a map it costs one cache miss a claim and holds no pointers for the collector to scan.
type fingerprints struct {
	slots []fingerprintSlot
	used  int // live or lapsed
}

type fingerprintSlot struct {
	high, low uint32
	expires   uint32 // Unix seconds; 0 marks an empty slot
}

// find reports whether the fingerprint is live, and if not, the slot in which to put it.
func (t *fingerprints) find(fingerprint uint64, forgotten int64) (slot *fingerprintSlot, found bool) {
	if t.used*5 >= len(t.slots)*4 {
		t.rebuild(forgotten)
	}
	return t.probe(uint32(fingerprint>>32), uint32(fingerprint), forgotten)
}

func (t *fingerprints) probe(high, low uint32, forgotten int64) (slot *fingerprintSlot, found bool) {
	for i := int(uint64(high) * uint64(len(t.slots)) >> 32); ; i++ {
		if i == len(t.slots) {
			i = 0
		}
		s := &t.slots[i]
		if s.expires == 0 {
			return s, false
		}
		if s.high == high && s.low == low {
			return s, int64(s.expires) > forgotten
		}
	}
}

func (t *fingerprints) put(slot *fingerprintSlot, fingerprint uint64, expires int64) {
	if slot.expires == 0 {
		t.used++
	}
	*slot = fingerprintSlot{high: uint32(fingerprint >> 32), low: uint32(fingerprint), expires: uint32(expires)}
}

// rebuild moves the live members to a table that they half fill.
func (t *fingerprints) rebuild(forgotten int64) {
	old := t.slots
	t.used = 0
	for _, s := range old {
		if int64(s.expires) > forgotten {
			t.used++
		}
	}
	t.slots = make([]fingerprintSlot, max(16, t.used*2))
	for _, s := range old {
		if int64(s.expires) > forgotten {
			slot, _ := t.probe(s.high, s.low, forgotten)
			*slot = s
		}
	}
}
