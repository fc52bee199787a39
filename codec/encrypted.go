package codec

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/opaqueid/opaqueid/internal/idblock"
	"github.com/opaqueid/opaqueid/internal/masterkey"
)

// Encrypted is the default codec:
//
//	key   = HKDF-SHA256(master key, "opaqueid/v1/id/" + prefix), 32 bytes
//	block = AES-256(key, id as 8 big-endian bytes || 8 zero bytes)
//	text  = prefix "_" block as 26 lower-case Crockford base32 digits
//
// The zero half is the check: a guess passes once in 2^64. The text is a well-formed TypeID.
type Encrypted idblock.Cipher

var prefixSyntax = regexp.MustCompile(`^[a-z]([a-z_]{0,61}[a-z])?$`)

// CheckPrefix reports why prefix cannot name a kind.
func CheckPrefix(prefix string) error {
	if !prefixSyntax.MatchString(prefix) {
		return fmt.Errorf("the prefix %q must be 1 to 63 lower-case letters, with underscores only between them", prefix)
	}
	return nil
}

// NewEncrypted returns the codec for one kind under a master key of at least 32 bytes.
func NewEncrypted(master []byte, prefix string) (*Encrypted, error) {
	if err := CheckPrefix(prefix); err != nil {
		return nil, err
	}
	key, err := masterkey.Derive(master, "id", prefix, 32)
	if err != nil {
		return nil, err
	}
	c, err := idblock.New(key, prefix)
	return (*Encrypted)(c), err
}

// Append implements Codec. It allocates nothing if dst has room.
func (e *Encrypted) Append(dst []byte, id int64) ([]byte, error) {
	if id < 1 {
		return dst, ErrRange
	}
	c, block := (*idblock.Cipher)(e), idblock.OnStack(new(idblock.Block))
	block.Set(id)
	c.Encrypt(block)
	at := len(dst)
	dst = slices.Grow(dst, c.Size())[:at+c.Size()]
	c.Spell(dst[at:], block)
	return dst, nil
}

// Decode implements Codec. It allocates nothing.
func (e *Encrypted) Decode(text []byte) (int64, error) {
	if id := (*idblock.Cipher)(e).Decode(text); id != 0 {
		return id, nil
	}
	return 0, ErrInvalid
}
