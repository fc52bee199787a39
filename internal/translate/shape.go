package translate

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/opaqueid/opaqueid/rules"
)

func isDigit(c byte) bool { return c-'0' < 10 }

func isDigits(text string) bool {
	for _, c := range []byte(text) {
		if !isDigit(c) {
			return false
		}
	}
	return text != ""
}

// ParseID reads the canonical spelling of an internal ID.
func ParseID(text string) (int64, bool) {
	if len(text) == 0 || len(text) > mostDigits || text[0] == '0' {
		return 0, false
	}
	var n uint64
	for ; len(text) >= wordSize; text = text[wordSize:] {
		word := binary.LittleEndian.Uint64(viewBytes(text))
		if nonDigits(word) != 0 {
			return 0, false
		}
		// Neighbours join to pairs, pairs to fours, and the fours to one number.
		word = (word & (0x0f * eachByte)) * (10<<8 + 1) >> 8
		word = (word & 0x00ff00ff00ff00ff) * (100<<16 + 1) >> 16
		n = n*1e8 + (word&0x0000ffff0000ffff)*(10000<<32+1)>>32
	}
	for _, c := range []byte(text) {
		if !isDigit(c) {
			return 0, false
		}
		n = n*10 + uint64(c-'0')
	}
	return int64(n), n <= math.MaxInt64
}

// isNone reports whether text is 0 or a negative integer, which stand for no ID.
func isNone(text string) bool {
	return text == "0" || strings.HasPrefix(text, "-") && isDigits(text[1:])
}

// isPositive reports whether a JSON number is above zero.
func isPositive(number string) bool {
	rest := strings.TrimLeft(number, "0.")
	return rest != "" && isDigit(rest[0])
}

// readsAsID reports whether some common parser would make a number in our range of the text.
func readsAsID(text string) bool {
	text = strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsPrint(r) || strings.ContainsRune(`[](){}"'`, r)
	})
	text = strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.IsDigit(r) {
			return '1' // Python and Java read the digits of every script
		}
		return r
	}, text)
	if text == "" || !isDigit(text[0]) && text[0] != '+' && text[0] != '.' {
		return false
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil {
		return f > 0 && f <= math.MaxInt64
	}
	n, err := strconv.ParseInt(text, 0, 64)
	return err == nil && n > 0
}

// looksOpaque reports whether text is an encrypted ID of any kind, or a damaged one of the default kind.
func looksOpaque(text string) bool {
	const digits, prefix = 26, rules.DefaultKind
	ours := len(text) > len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
	if ours && text[len(prefix)] == '_' {
		return true
	}
	at := len(text) - digits
	if at < 1 || text[at] > '7' {
		return false
	}
	body := text[at:]
	if ours && at <= len(prefix)+2 {
		body = strings.ToLower(body)
	} else if text[at-1] != '_' {
		return false
	}
	return strings.Trim(body, "0123456789abcdefghjkmnpqrstvwxyz") == ""
}
