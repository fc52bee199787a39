package translate

import (
	"github.com/opaqueid/opaqueid/codec"
	"github.com/opaqueid/opaqueid/internal/idblock"
)

// skim is the inner loop. It passes the tokens that no rule is about, and notes IDs for encodeSpots. All that
// it calls is inlined, so that its state stays in registers.
//
// It stops at src[i], with end 0 if the token there needs step. Otherwise src[i:end] is a number or a plain
// string that may hold an ID, or a name, with its colon next, whose state has to be looked up.
func (j *JSON) skim(i int) (_, end int) {
	src, top, value := runwayOf(j.src), &j.stack[len(j.stack)-1], j.value
tokens:
	for src.has(i) {
		c := src[i]
		if c <= ' ' {
			if c != '\n' && c != ' ' && c != '\t' && c != '\r' {
				break
			}
			i = src.indentEnd(i + 1)
			continue
		}

		if c == '"' && j.expect >= wantName {
			if end = src.asciiEnd(i + 1); !src.has(end) || !src.has(end-2) {
				break
			}
			around := src.word(end - 2) // the name's last two bytes, and what follows it
			if uint16(around>>16) != '"'|':'<<8 {
				break
			}
			top.nameAt = i + 1
			parent := value
			if value = parent.Ordinary(byte(around), byte(around>>8)); value == nil {
				name := nameKey{parent: parent}
				name.first, name.middle, name.last = src.nameWords(i, end)
				slot := j.work.names.slot(name)
				if value = slot.state; !slot.key.is(name) || end-i > longestMemoName+1 {
					j.value, j.work.unknown = parent, name
					return i, end + 1
				}
			}
			if i, c, j.expect = end+2, byte(around>>32), wantValue; c == ' ' {
				i, c = i+1, byte(around>>40)
			}
		}

		switch {
		case c == '"':
			if end = src.plainEnd(i + 1); !src.has(end) || src[end] != '"' || j.expect > wantValueOrEnd {
				break tokens
			}
			if value.Kind != nil || value.Links != nil || j.mentions && end-i > leastUniqueDigits {
				j.value = value
				return i, end + 1
			}
			i = end + 1

		case isDigit(c):
			if end = src.digitsEnd(i + 1); !src.has(end) || inNumber[src[end]] || c == '0' && end > i+1 || j.expect > wantValueOrEnd {
				break tokens
			}
			if kind := value.Kind; kind != nil {
				encrypted, ok := j.t.Keyring[kind.Index].Current.(*codec.Encrypted)
				spots := j.spots
				if !ok || len(spots) == cap(spots) || !surelyID(c, end-i) {
					j.value = value
					return i, end
				}
				j.spots = j.spots[:len(spots)+1]
				j.spots[len(spots)].set(i, end, kind, (*idblock.Cipher)(encrypted))
			}
			i = end

		case c == '{' || c == '[':
			if j.expect > wantValueOrEnd || len(j.stack) == cap(j.stack) || len(j.stack) == j.maxDepth {
				break tokens
			}
			top, j.expect = j.push(c, value)
			i++
			continue

		case c == '}' || c == ']':
			if len(j.stack) == 1 || !top.mayClose(c, j.expect) {
				break tokens
			}
			j.stack = j.stack[:len(j.stack)-1]
			top, i = &j.stack[len(j.stack)-1], i+1

		case c == ',' && j.expect == wantComma:

		default:
			if !src.has(i) || j.expect > wantValueOrEnd {
				break tokens
			}
			size := literalSize(src.word(i))
			if size == 0 {
				break tokens
			}
			i += size
		}

		if value, j.expect = top.state, wantComma; src.has(i) && src[i] == ',' {
			i, j.expect = i+1, top.afterComma
		}
	}
	j.value = value
	return i, 0
}
