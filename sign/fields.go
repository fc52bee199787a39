package sign

import (
	"encoding/base64"
	"strings"
)

const blanks = " \t"

// A scanner reads the part of RFC 8941 structured fields that the profile uses, without allocating.
type scanner struct {
	text string
	pos  int
}

func (s *scanner) done() bool { return s.pos == len(s.text) }

func (s *scanner) take(c byte) bool {
	if s.pos < len(s.text) && s.text[s.pos] == c {
		s.pos++
		return true
	}
	return false
}

// spaces skips spaces and returns how many there were.
func (s *scanner) spaces() int {
	start := s.pos
	for s.pos < len(s.text) && s.text[s.pos] == ' ' {
		s.pos++
	}
	return s.pos - start
}

// nextMember skips the comma between two members of a dictionary.
func (s *scanner) nextMember() bool {
	rest, found := strings.CutPrefix(strings.TrimLeft(s.text[s.pos:], blanks), ",")
	if found {
		s.pos = len(s.text) - len(strings.TrimLeft(rest, blanks))
	}
	return found
}

// name reads a key and the "=" after it. It returns "" if there is none.
func (s *scanner) name() string {
	rest := s.text[s.pos:]
	for i := range len(rest) {
		switch c := rest[i]; {
		case 'a' <= c && c <= 'z', c == '*':
		case i > 0 && ('0' <= c && c <= '9' || c == '_' || c == '-' || c == '.'):
		case i > 0 && c == '=':
			s.pos += i + 1
			return rest[:i]
		default:
			return ""
		}
	}
	return ""
}

// quoted reads a string.
func (s *scanner) quoted() (string, bool) {
	if !s.take('"') {
		return "", false
	}
	rest, escaped := s.text[s.pos:], false
	for i := 0; i < len(rest); i++ {
		switch c := rest[i]; {
		case c == '"':
			s.pos += i + 1
			if escaped {
				return unescape(rest[:i]), true
			}
			return rest[:i], true
		case c == '\\':
			if i++; i == len(rest) || rest[i] != '"' && rest[i] != '\\' {
				return "", false
			}
			escaped = true
		case c-' ' > '~'-' ':
			return "", false
		}
	}
	return "", false
}

func unescape(text string) string {
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		}
		plain = append(plain, text[i])
	}
	return string(plain)
}

// integer reads a positive integer with no leading zero.
func (s *scanner) integer() (int64, bool) {
	const maxDigits = 15
	start, n := s.pos, int64(0)
	for ; s.pos < len(s.text) && s.text[s.pos]-'0' <= 9; s.pos++ {
		n = n*10 + int64(s.text[s.pos]-'0')
	}
	digits := s.pos - start
	return n, digits > 0 && digits <= maxDigits && s.text[start] != '0'
}

// binary reads a byte sequence and appends it to dst. Padding is optional, as RFC 8941 advises.
func (s *scanner) binary(dst []byte) ([]byte, bool) {
	if !s.take(':') {
		return nil, false
	}
	encoded, _, closed := strings.Cut(s.text[s.pos:], ":")
	// Package base64 would skip line breaks.
	if !closed || strings.IndexByte(encoded, '\n') >= 0 || strings.IndexByte(encoded, '\r') >= 0 {
		return nil, false
	}
	s.pos += len(encoded) + 1
	encoding := base64.StdEncoding
	if len(encoded)%4 != 0 {
		encoding = base64.RawStdEncoding
	}
	dst, err := encoding.AppendDecode(dst, []byte(encoded))
	return dst, err == nil
}

// withoutSpareSpaces returns an inner list with its parameters as RFC 8941 would serialize it.
func withoutSpareSpaces(list string) string {
	out := make([]byte, 0, len(list))
	for s := (scanner{text: list}); !s.done(); {
		start := s.pos
		if _, ok := s.quoted(); ok {
			if out[len(out)-1] == '"' {
				out = append(out, ' ')
			}
			out = append(out, list[start:s.pos]...)
		} else if s.spaces() == 0 {
			out = append(out, list[s.pos])
			s.pos++
		}
	}
	return string(out)
}

// fieldValue joins the lines of one header as RFC 9421 does.
func fieldValue(lines []string) string {
	if len(lines) == 1 {
		return trimBlanks(lines[0])
	}
	trimmed := make([]string, len(lines))
	for i, line := range lines {
		trimmed[i] = trimBlanks(line)
	}
	return strings.Join(trimmed, ", ")
}

func trimBlanks(line string) string {
	if line != "" && line[0] > ' ' && line[len(line)-1] > ' ' {
		return line
	}
	return strings.Trim(line, blanks)
}
