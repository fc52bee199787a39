package main

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	encodings "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLineSize is far more than any ID takes.
const maxLineSize = 64 << 10

// textReader reads r as UTF-8, or as its byte order mark says: Windows PowerShell redirects to UTF-16.
func textReader(r io.Reader) *bufio.Reader {
	plain := bufio.NewReaderSize(r, maxLineSize)
	// BOMOverride waits for three bytes, which would hold back the answer to a typed "7".
	if first, _ := plain.Peek(1); len(first) == 1 && first[0] < utf8.RuneSelf {
		return plain
	}
	return bufio.NewReaderSize(transform.NewReader(plain, encodings.BOMOverride(transform.Nop)), maxLineSize)
}

// isWrapping reports whether r is a space, an invisible mark or a quote, as come along with pasted text.
func isWrapping(r rune) bool {
	if r < utf8.RuneSelf {
		return r == '"' || r == '\'' || r == '`' || unicode.IsSpace(r)
	}
	return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune("“”„‘’«»", r)
}

// unwrap strips what surrounds a pasted value, including the comma that followed it in a list.
func unwrap(text []byte) []byte {
	text = bytes.TrimLeftFunc(text, isWrapping)
	return bytes.TrimRightFunc(text, func(r rune) bool { return r == ',' || r == ';' || isWrapping(r) })
}
