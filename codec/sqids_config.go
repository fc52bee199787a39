package codec

import (
	"errors"
	"fmt"
	"strings"
)

// SqidsConfig configures [NewSqids]. The zero value gives the defaults of the Sqids libraries.
// Changing any field changes some IDs, and their former spellings no longer decode.
type SqidsConfig struct {
	// Alphabet is three or more different characters out of the ASCII letters, the digits and "-._~".
	// It cannot hold both '-' and a digit, since an ID such as -42 would read as "none".
	// Empty means a to z, A to Z, 0 to 9.
	Alphabet string

	// MinLength, from 0 to 255, is the length to which shorter IDs are padded.
	MinLength int

	// Blocklist holds the words that IDs avoid, in any letter case. Nil means [DefaultSqidsBlocklist],
	// and an empty list blocks nothing. As the specification has it, a word of three characters blocks
	// only a whole ID, a longer one with a digit blocks at an ID's start or end, and any other blocks
	// anywhere. Shorter words, and words that the alphabet cannot spell, have no effect.
	Blocklist []string
}

const (
	decimalDigits        = "0123456789"
	defaultSqidsAlphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" + decimalDigits
	unreserved           = defaultSqidsAlphabet + "-._~"
	maxSqidsLength       = 255
)

func (c SqidsConfig) withDefaults() SqidsConfig {
	if c.Alphabet == "" {
		c.Alphabet = defaultSqidsAlphabet
	}
	if c.Blocklist == nil {
		c.Blocklist = DefaultSqidsBlocklist()
	}
	return c
}

func (c SqidsConfig) check() error {
	var reasons []error
	var foreign, repeated []rune
	seen := map[rune]int{}
	for _, char := range c.Alphabet {
		seen[char]++
		switch {
		case seen[char] == 1 && needsEscaping(char):
			foreign = append(foreign, char)
		case seen[char] == 2:
			repeated = append(repeated, char)
		}
	}
	if len(foreign) > 0 {
		reasons = append(reasons, fmt.Errorf(`the Sqids alphabet holds %q, but IDs may use only ASCII letters, digits and "-._~", which need no escaping`, string(foreign)))
	}
	if len(repeated) > 0 {
		reasons = append(reasons, fmt.Errorf("the Sqids alphabet repeats %q", string(repeated)))
	}
	if len(seen) < 3 {
		reasons = append(reasons, fmt.Errorf("the Sqids alphabet needs at least 3 different characters, and has %d", len(seen)))
	}
	if seen['-'] > 0 && strings.ContainsAny(c.Alphabet, decimalDigits) {
		reasons = append(reasons, errors.New("the Sqids alphabet holds both '-' and digits, so an ID could read as a negative integer, which stands for no ID; remove '-' or the digits"))
	}
	if c.MinLength < 0 || c.MinLength > maxSqidsLength {
		reasons = append(reasons, fmt.Errorf("the Sqids minimum length is %d, and must be from 0 to %d", c.MinLength, maxSqidsLength))
	}
	return errors.Join(reasons...)
}

func needsEscaping(char rune) bool {
	return !strings.ContainsRune(unreserved, char)
}
