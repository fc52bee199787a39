// Package marktext is the form in which key-value servers hold a mark: a positive decimal number.
package marktext

import (
	"fmt"
	"strconv"

	"github.com/opaqueid/opaqueid/store"
)

// Format returns the one spelling of a mark, so that a server can compare marks as text.
func Format(mark int64) string { return strconv.FormatInt(mark, 10) }

// Parse reads a stored mark, or returns [store.ErrCorruptMark].
func Parse(text string) (int64, error) {
	mark, err := strconv.ParseInt(text, 10, 64)
	if err != nil || mark <= 0 || Format(mark) != text {
		return 0, fmt.Errorf("%w: it is not a plain positive number", store.ErrCorruptMark)
	}
	return mark, nil
}
