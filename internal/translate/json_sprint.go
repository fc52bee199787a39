package translate

import "math/bits"

// sprint is the hot path. Within a container, it takes the tokens that are well formed, in their place, whole
// and plain, with its state in registers, and stops at the first that needs step. It decides nothing that
// step would not.
func (j *JSON) sprint(i int) (_ int, fault *Fault) {
	if len(j.stack) == 0 || i == 0 {
		return i, nil
	}
	src, top, value, expect := j.src, &j.stack[len(j.stack)-1], j.value, j.expect
tokens:
	for i+wordSize < len(src) {
		c := src[i]
		if c == '"' && expect >= wantName {
			end := i + 1
			for ; ; end += wordSize {
				if end+2*wordSize >= len(src) {
					break tokens
				}
				word := wordAt(src, end)
				if stops := specialBytes(word) | word&highBits; stops != 0 {
					end += bits.TrailingZeros64(stops) / 8
					break
				}
			}
			around := wordAt(src, end-2) // the name's last two bytes, and what follows it
			if uint16(around>>16) != '"'|':'<<8 || top.state.Keys != nil {
				break
			}
			top.nameAt, top.nameEnd, top.saved = i+1, end, false
			if value = top.state.Ordinary(byte(around), byte(around>>8)); value == nil {
				value = top.state.Member(src[i+1 : end])
			}
			if i, c, expect = end+2, byte(around>>32), wantValue; c == ' ' {
				i, c = i+1, byte(around>>40)
			}
		}

		end := i + 1
		switch {
		case c == '"':
			if end = plainEnd(src, end); end == len(src) || src[end] != '"' {
				break tokens
			}
			switch {
			case expect > wantValueOrEnd:
				break tokens
			case value.Kind != nil && j.t.Direction == In:
				_, fault = j.stringValue(i+1, end, true, &value.Field)
			case value.Kind != nil || value.Links != nil:
				break tokens
			case j.mentions && end-i > leastMentionedDigits && !value.Ignored:
				fault = j.encodeMentions(i+1, end)
			}
			end++

		case c <= ' ':
			if c != ' ' && c != '\n' && c != '\t' && c != '\r' {
				break tokens
			}
			// Indentation repeats, so predicted branches pass it sooner than counting its bytes would.
			for i = end; i+wordSize < len(src) && wordAt(src, i) == ' '*eachByte; {
				i += wordSize
			}
			for i+2 < len(src) && string(src[i:i+2]) == "  " {
				i += 2
			}
			continue

		case isDigit(c):
			if end = digitsEnd(src, end); end == len(src) || inNumber[src[end]] || c == '0' && end > i+1 || expect > wantValueOrEnd {
				break tokens
			}
			if value.Kind != nil {
				fault = j.number(i, end, &value.Field)
			}

		case c == '{' || c == '[':
			if expect > wantValueOrEnd || len(j.stack) == cap(j.stack) || len(j.stack) == j.maxDepth {
				break tokens
			}
			top, expect = j.push(c, value)
			i++
			continue

		case c == '}' || c == ']':
			if len(j.stack) == 1 || !top.mayClose(c, expect) {
				break tokens
			}
			j.stack = j.stack[:len(j.stack)-1]
			top = &j.stack[len(j.stack)-1]

		default:
			size := wholeLiteralSize(src[i:])
			if size == 0 || expect > wantValueOrEnd {
				break tokens
			}
			end = i + size
		}

		if fault != nil {
			return i, fault
		}
		if i, value, expect = end, top.state, wantComma; i < len(src) && src[i] == ',' {
			i, expect = i+1, top.afterComma
		}
	}
	j.value, j.expect = value, expect
	return i, nil
}
