// Package ff1 is the format-preserving cipher FF1 of NIST SP 800-38G, for strings short enough that
// each half fits a machine word.
package ff1

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

const (
	rounds = 10
	// minDomain is the least number of possible inputs, as the standard's first revision has it.
	minDomain = 1_000_000
	// maxHalf keeps a round's output within one AES block.
	maxHalf = 1 << 56
)

// Cipher permutes strings of digits in one radix. Digits above 9 are a to z.
type Cipher struct {
	block cipher.Block
	radix int
}

// New returns the cipher for an AES key and a radix from 2 to 36.
func New(key []byte, radix int) (*Cipher, error) {
	if radix < 2 || radix > 36 {
		return nil, fmt.Errorf("ff1: radix %d is not from 2 to 36", radix)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return &Cipher{block: block, radix: radix}, nil
}

// Encrypt returns another string of the same length. Each tweak gives another permutation.
func (c *Cipher) Encrypt(tweak []byte, digits string) (string, error) {
	f, err := c.split(tweak, digits)
	if err != nil {
		return "", err
	}
	for round := range rounds {
		side := round % 2
		f.half[side] = (f.half[side] + f.mask(round)) % f.size[side]
	}
	return f.join(), nil
}

// Decrypt undoes Encrypt.
func (c *Cipher) Decrypt(tweak []byte, digits string) (string, error) {
	f, err := c.split(tweak, digits)
	if err != nil {
		return "", err
	}
	for round := rounds - 1; round >= 0; round-- {
		side := round % 2
		f.half[side] = (f.half[side] + f.size[side] - f.mask(round)) % f.size[side]
	}
	return f.join(), nil
}

// feistel is one string on its way through the rounds, which change its halves in turn where the standard swaps them.
type feistel struct {
	*Cipher
	half, size [2]uint64
	length     [2]int
	halfBytes  int    // the standard's b
	message    []byte // P || Q, whose last 1+b bytes change each round
}

func (c *Cipher) split(tweak []byte, digits string) (*feistel, error) {
	n := len(digits)
	f := &feistel{Cipher: c, length: [2]int{n / 2, n - n/2}, size: [2]uint64{1, 1}}
	for side, text := range [2]string{digits[:n/2], digits[n/2:]} {
		for range len(text) {
			if f.size[side] *= uint64(c.radix); f.size[side] > maxHalf {
				return nil, errors.New("ff1: the input is too long")
			}
		}
		var err error
		if f.half[side], err = strconv.ParseUint(text, c.radix, 64); err != nil {
			return nil, errors.New("ff1: the input is not two or more digits")
		}
	}
	if over, domain := bits.Mul64(f.size[0], f.size[1]); over == 0 && domain < minDomain {
		return nil, errors.New("ff1: the input is too short: there must be a million of its length")
	}
	f.halfBytes = (bits.Len64(f.size[1]-1) + 7) / 8

	f.message = []byte{1, 2, 1, 0, 0, byte(c.radix), rounds, byte(n / 2)}
	f.message = binary.BigEndian.AppendUint32(f.message, uint32(n))
	f.message = binary.BigEndian.AppendUint32(f.message, uint32(len(tweak)))
	f.message = append(f.message, tweak...)
	padding := -(len(tweak) + 1 + f.halfBytes) & (aes.BlockSize - 1)
	f.message = append(f.message, make([]byte, padding+1+f.halfBytes)...)
	return f, nil
}

// mask returns what a round adds to its half: the CBC-MAC of the other half, reduced to this one's size.
func (f *feistel) mask(round int) uint64 {
	side := round % 2
	var other [8]byte
	binary.BigEndian.PutUint64(other[:], f.half[1-side])
	tail := f.message[len(f.message)-1-f.halfBytes:]
	tail[0] = byte(round)
	copy(tail[1:], other[8-f.halfBytes:])

	mac := make([]byte, aes.BlockSize)
	for rest := f.message; len(rest) > 0; rest = rest[aes.BlockSize:] {
		subtle.XORBytes(mac, mac, rest)
		f.block.Encrypt(mac, mac)
	}
	if f.halfBytes <= 4 { // the standard's d is 8, and otherwise 12
		return binary.BigEndian.Uint64(mac) % f.size[side]
	}
	return bits.Rem64(uint64(binary.BigEndian.Uint32(mac)), binary.BigEndian.Uint64(mac[4:]), f.size[side])
}

func (f *feistel) join() string {
	var out strings.Builder
	for side, half := range f.half {
		text := strconv.FormatUint(half, f.radix)
		out.WriteString(strings.Repeat("0", f.length[side]-len(text)))
		out.WriteString(text)
	}
	return out.String()
}
