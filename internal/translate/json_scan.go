package translate

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
)

// scan reads tokens until src ends, and returns how much of it was whole tokens. This is the hot path: the
// commonest tokens are handled in line, and all else in methods.
func (j *JSON) scan(final bool) (int, *Fault) {
	src, i := j.src, 0
	var fault *Fault
	switch j.expect {
	case inString:
		if i, fault = j.passString(0, final); fault != nil || j.expect == inString {
			return i, fault
		}
		i = j.endValue(src, i)
	case inJunk:
		i = j.skipJunk(0)
	}
	observed := j.t.Observer != nil

	for i < len(src) {
		switch c := src[i]; c {
		case ' ', '\n', '\t', '\r':
			for i++; i+8 <= len(src); i += 8 {
				if notSpaces := binary.LittleEndian.Uint64(src[i:]) ^ ' '*eachByte; notSpaces != 0 {
					i += bits.TrailingZeros64(notSpaces) / 8
					break
				}
			}
			continue

		case '"':
			end := plainEnd(src, i+1, highBits)
			simple := end < len(src) && src[end] == '"' && !observed
			if simple && j.expect >= wantName {
				if top := &j.stack[len(j.stack)-1]; top.state.Keys == nil {
					top.nameAt, top.nameEnd, top.saved = i+1, end, false
					j.value, j.expect = top.state.Member(src[i+1:end]), wantColon
					if i = end + 1; i < len(src) && src[i] == ':' {
						i, j.expect = i+1, wantValue
					}
					continue
				}
			}
			if simple && j.expect <= wantValueOrEnd && j.value.Kind == nil && j.value.Links == nil {
				if j.mentions && end-i > leastMentionedDigits {
					if fault = j.encodeMentions(i+1, end); fault != nil {
						return i, fault
					}
				}
				i = end + 1
				break
			}
			next, fault := j.anyString(i, end, final)
			if fault != nil || next == i || j.expect == inString {
				return next, fault
			}
			if i = next; j.expect == wantColon {
				continue
			}

		case '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
			end := digitsEnd(src, i+1)
			valid := c > '0' || end == i+1 && c == '0'
			if !valid || end < len(src) && inNumber[src[end]] {
				end = numberEnd(src, end)
				valid = isNumber(src[i:end])
			}
			if end == len(src) && !final {
				return i, nil
			}
			if j.strict && (!valid || j.expect > wantValueOrEnd) {
				return i, j.syntaxFault(i)
			}
			if j.value.Kind != nil || observed {
				if fault = j.number(i, end); fault != nil {
					return i, fault
				}
			}
			i = end

		case '{', '[':
			if j.strict && j.expect > wantValueOrEnd {
				return i, j.syntaxFault(i)
			}
			if limit := j.t.MaxDepth; limit > 0 && len(j.stack) == limit {
				return i, j.t.fault(TooDeep, fmt.Sprintf("The JSON is nested more than %d levels deep.", limit))
			}
			j.push(c == '{')
			i++
			continue

		case '}', ']':
			depth := len(j.stack)
			if j.strict && (depth == 0 || j.stack[depth-1].isObject() != (c == '}') ||
				j.expect != wantComma && j.expect != wantNameOrEnd && j.expect != wantValueOrEnd) {
				return i, j.syntaxFault(i)
			}
			j.stack = j.stack[:max(depth-1, 0)]
			i++

		case ':':
			if j.strict && j.expect != wantColon {
				return i, j.syntaxFault(i)
			}
			i, j.expect = i+1, wantValue
			continue

		case ',':
			if j.strict && j.expect != wantComma {
				return i, j.syntaxFault(i)
			}
			if len(j.stack) == 0 {
				i++
			}

		default:
			size, whole := literalSize(src[i:])
			switch {
			case size > 0 && !whole && !final:
				return i, nil
			case j.strict && (!whole || j.expect > wantValueOrEnd):
				return i, j.syntaxFault(i)
			case whole:
				i += size
			case len(j.stack) == 0:
				i = j.skipJunk(i)
				continue
			default:
				i++
				continue
			}
		}
		i = j.endValue(src, i)
	}
	return i, nil
}

// endValue steps out of a value that ends before src[i], and over the comma that usually follows.
func (j *JSON) endValue(src []byte, i int) int {
	if len(j.stack) == 0 {
		j.expect, j.value = wantValue, j.root
		return i
	}
	top := &j.stack[len(j.stack)-1]
	j.expect, j.value = wantComma, top.state
	if i < len(src) && src[i] == ',' {
		j.expect = top.afterComma
		i++
	}
	return i
}

func (j *JSON) push(object bool) {
	if depth := len(j.stack); depth < cap(j.stack) {
		j.stack = j.stack[:depth+1] // the old frame's buffer serves again
	} else {
		j.stack = append(j.stack, frame{})
	}
	f := &j.stack[len(j.stack)-1]
	f.state, f.saved, f.nameAt, f.nameEnd = j.value, false, 0, 0
	if j.expect, f.afterComma = wantValueOrEnd, wantValue; object {
		j.expect, f.afterComma = wantNameOrEnd, wantName
	}
}

// skipJunk finds the next container. Quotes mean nothing on the way, since a prefix need not pair them.
func (j *JSON) skipJunk(i int) int {
	n := bytes.IndexAny(j.src[i:], "{[")
	if n < 0 {
		j.expect = inJunk
		return len(j.src)
	}
	j.expect = wantValue
	return i + n
}

// wantsName reports whether a string here is a member's name, even if the comma before it is missing.
func (j *JSON) wantsName() bool {
	return j.expect >= wantName || j.expect == wantComma && j.stack[len(j.stack)-1].isObject()
}
