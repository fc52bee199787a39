package codec

import "crypto/aes"

// A Batch encodes many IDs sooner than [Encrypted.Append] would one by one, since the processor can then
// overlap their encryption. Add a few dozen, then take them out in the same order. The zero Batch is empty.
type Batch struct {
	ids []batchedID
	// Those before encrypted are encrypted, and those before taken are gone.
	encrypted, taken int
}

type batchedID struct {
	codec *Encrypted
	block [aes.BlockSize]byte
}

// Add puts an ID at the end of the batch. Its only error is [ErrRange].
func (b *Batch) Add(e *Encrypted, id int64) error {
	if id < 1 {
		return ErrRange
	}
	b.ids = append(b.ids, batchedID{codec: e})
	putID(&b.ids[len(b.ids)-1].block, id)
	return nil
}

// AppendNext takes the first ID out of the batch, which must have one, and appends its opaque ID to dst.
func (b *Batch) AppendNext(dst []byte) []byte {
	if b.taken == b.encrypted {
		b.encrypt()
	}
	next := &b.ids[b.taken]
	if b.taken++; b.taken == len(b.ids) {
		b.ids, b.encrypted, b.taken = b.ids[:0], 0, 0
	}
	return next.codec.lead.appendBase32(dst, &next.block)
}

func (b *Batch) encrypt() {
	waiting := b.ids[b.encrypted:]
	for i := range waiting {
		w := &waiting[i]
		w.codec.block.Encrypt(w.block[:], w.block[:])
	}
	b.encrypted = len(b.ids)
}
