package codec

import (
	"bytes"
	"errors"
	"math"
	"math/bits"
	"slices"
)

// Sqids writes each ID as the Sqids specification (https://sqids.org) writes a list of one number.
//
// Sqids is short, but it is not secret and has no check: anyone can recover the integers and the alphabet
// from a few IDs, and about 1 string in 62 is a valid ID. Choose it to keep published Sqids working, and
// [Encrypted] otherwise.
//
// A text has at least two characters and never reads as a negative integer, but it can be all digits.
// Decoding is stricter than the specification's: it accepts only what Append writes under this configuration.
type Sqids struct {
	rotations []rotation
	start     []uint8   // by id modulo the alphabet's length: the first rotation to try
	position  [256]int8 // of each character in the shuffled alphabet, or -1
	minLength int
	maxLength int
	blocklist *blocklist
}

// A rotation is one way to spell an ID. The text's first character says which was used.
type rotation struct {
	first   byte
	digits  []byte    // by value
	value   [256]int8 // of each digit, or -1
	padding []byte    // a separator, which is no digit, and then enough filler for any ID
}

var errAllBlocked = errors.New("the Sqids blocklist leaves no spelling for this ID")

// NewSqids returns a Sqids codec, or every reason why config cannot be used.
func NewSqids(config SqidsConfig) (*Sqids, error) {
	config = config.withDefaults()
	if err := config.check(); err != nil {
		return nil, err
	}
	alphabet := []byte(config.Alphabet)
	shuffle(alphabet)
	s := &Sqids{position: positions(alphabet), minLength: config.MinLength, blocklist: newBlocklist(config.Blocklist)}
	for i, c := range alphabet {
		s.start = append(s.start, uint8((int(c)+1)%len(alphabet)))
		s.rotations = append(s.rotations, newRotation(alphabet, i, config.MinLength))
	}
	s.maxLength = len(s.rotations[0].spell(nil, math.MaxInt64, s.minLength))
	if _, err := s.Decode([]byte("..")); err == nil {
		return nil, errors.New(`the Sqids alphabet spells one ID as "..", which URLs drop; remove '.' or set MinLength to 3 or more`)
	}
	return s, nil
}

func newRotation(alphabet []byte, offset, minLength int) rotation {
	order := slices.Concat(alphabet[offset:], alphabet[:offset])
	slices.Reverse(order)
	r := rotation{first: alphabet[offset], digits: slices.Clone(order[1:]), value: positions(order[1:]), padding: []byte{order[0]}}
	for len(r.padding) < minLength {
		shuffle(order)
		r.padding = append(r.padding, order...)
	}
	return r
}

func positions(chars []byte) (table [256]int8) {
	for c := range table {
		table[c] = int8(bytes.IndexByte(chars, byte(c)))
	}
	return table
}

// shuffle is the specification's fixed permutation.
func shuffle(chars []byte) {
	for front := range len(chars) - 1 {
		back := len(chars) - 1 - front
		other := (front*back + int(chars[front]) + int(chars[back])) % len(chars)
		chars[front], chars[other] = chars[other], chars[front]
	}
}

// Append implements Codec. It allocates nothing if dst has room. It fails for an ID whose every spelling
// is blocked, which takes a tiny alphabet or a very broad blocklist.
func (s *Sqids) Append(dst []byte, id int64) ([]byte, error) {
	if id < 1 {
		return dst, ErrRange
	}
	next := int(s.start[id%int64(len(s.start))])
	for range s.rotations {
		out := s.rotations[next].spell(dst, uint64(id), s.minLength)
		if !s.blocklist.blocks(out[len(dst):]) {
			return out, nil
		}
		next = (next + 1) % len(s.rotations)
	}
	return dst, errAllBlocked
}

func (r *rotation) spell(dst []byte, id uint64, minLength int) []byte {
	var text [64]byte // the first character, and 63 digits in base 2
	at := len(text) - 1
	for base := uint64(len(r.digits)); id > 0; id /= base {
		text[at] = r.digits[id%base]
		at--
	}
	text[at] = r.first
	dst = append(dst, text[at:]...)
	if missing := minLength - len(text[at:]); missing > 0 {
		dst = append(dst, r.padding[:missing]...)
	}
	return dst
}

// Decode implements Codec. It allocates nothing.
func (s *Sqids) Decode(text []byte) (int64, error) {
	if len(text) < 2 || len(text) > s.maxLength {
		return 0, ErrInvalid
	}
	id, ok := s.number(text)
	if !ok {
		return 0, ErrInvalid
	}
	// Many texts give the same number. Writing it again is the one test that leaves a single spelling.
	var room [maxSqidsLength]byte
	if again, err := s.Append(room[:0], id); err != nil || !bytes.Equal(again, text) {
		return 0, ErrInvalid
	}
	return id, nil
}

// number reads the digits between the first character and the separator, if there is one.
func (s *Sqids) number(text []byte) (id int64, ok bool) {
	offset := s.position[text[0]]
	if offset < 0 {
		return 0, false
	}
	r := &s.rotations[offset]
	var n uint64
	for _, c := range text[1:] {
		if c == r.padding[0] {
			break
		}
		digit := r.value[c]
		overflow, scaled := bits.Mul64(n, uint64(len(r.digits)))
		if digit < 0 || overflow != 0 || scaled > math.MaxInt64 {
			return 0, false
		}
		n = scaled + uint64(digit)
	}
	return int64(n), n <= math.MaxInt64
}
