package codec

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"slices"
	"strings"
)

//go:generate npm ci --prefix sqidsref
//go:generate node sqidsref/generate.js

//go:embed sqids_blocklist.txt
var defaultBlocklist string

// DefaultSqidsBlocklist returns a copy of the Sqids project's list of offensive words, to which more can
// be appended. It is that of the npm package sqids 0.3.0 (MIT; see sqids_blocklist.LICENSE), and is
// fixed, because a change would alter published IDs.
func DefaultSqidsBlocklist() []string {
	return strings.Fields(defaultBlocklist)
}

// A blocklist finds words by their first four characters, so that a text costs one probe a position
// and not one search a word.
type blocklist struct {
	whole  [][]byte // words of three characters
	byStem map[stem][]blockedWord
	filter [1 << filterBits / 64]uint64 // a bit for each stem's hash, which spares nearly every map lookup
}

type blockedWord struct {
	text     []byte
	endsOnly bool
}

// A stem is four characters with their letter case folded.
type stem uint32

const (
	stemLength = 4
	filterBits = 16
)

func stemOf(text []byte) stem { return stem(binary.LittleEndian.Uint32(text) | 0x20202020) }

func (s stem) hash() uint32 { return uint32(s) * 0x9e3779b1 >> (32 - filterBits) }

func newBlocklist(words []string) *blocklist {
	b := &blocklist{byStem: map[stem][]blockedWord{}}
	for _, word := range words {
		text := []byte(word)
		switch {
		case len(word) < stemLength-1 || strings.ContainsFunc(word, needsEscaping):
		case len(word) < stemLength:
			b.whole = append(b.whole, text)
		default:
			s := stemOf(text)
			b.byStem[s] = append(b.byStem[s], blockedWord{text, strings.ContainsAny(word, decimalDigits)})
			b.filter[s.hash()/64] |= 1 << (s.hash() % 64)
		}
	}
	return b
}

func (b *blocklist) blocks(text []byte) bool {
	if len(text) == stemLength-1 {
		return slices.ContainsFunc(b.whole, func(word []byte) bool { return bytes.EqualFold(word, text) })
	}
	for rest := text; len(rest) >= stemLength; rest = rest[1:] {
		s := stemOf(rest)
		if b.filter[s.hash()/64]&(1<<(s.hash()%64)) == 0 {
			continue
		}
		for _, word := range b.byStem[s] {
			size := len(word.text)
			atAnEnd := len(rest) == len(text) || len(rest) == size
			if size <= len(rest) && (atAnEnd || !word.endsOnly) && bytes.EqualFold(rest[:size], word.text) {
				return true
			}
		}
	}
	return false
}
