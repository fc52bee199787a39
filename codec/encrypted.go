package codec

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"fmt"
	"regexp"
	"unsafe"

	"github.com/opaqueid/opaqueid/internal/masterkey"
)

// Encrypted is the default codec:
//
//	key   = HKDF-SHA256(master key, "opaqueid/v1/id/" + prefix), 32 bytes
//	block = AES-256(key, id as 8 big-endian bytes || 8 zero bytes)
//	text  = prefix "_" block as 26 lower-case Crockford base32 digits
//
// The zero half is the check: a guess passes once in 2^64. The text is a well-formed TypeID.
type Encrypted struct {
	lead  lead
	block cipher.Block
}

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
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return &Encrypted{lead: newLead(prefix), block: block}, nil
}

// Append implements Codec. It allocates nothing if dst has room.
func (e *Encrypted) Append(dst []byte, id int64) ([]byte, error) {
	if id < 1 {
		return dst, ErrRange
	}
	block := onStack(new([aes.BlockSize]byte))
	putID(block, id)
	e.block.Encrypt(block[:], block[:])
	return e.lead.appendBase32(dst, block), nil
}

func putID(block *[aes.BlockSize]byte, id int64) {
	binary.BigEndian.PutUint64(block[:], uint64(id))
	binary.BigEndian.PutUint64(block[8:], 0)
}

// Decode implements Codec. It allocates nothing.
func (e *Encrypted) Decode(text []byte) (int64, error) {
	lead := e.lead.text
	if len(text) != len(lead)+digits || string(text[:len(lead)]) != lead {
		return 0, ErrInvalid
	}
	hi, lo, ok := parseBase32((*[digits]byte)(text[len(lead):]))
	if !ok {
		return 0, ErrInvalid
	}
	block := onStack(new([aes.BlockSize]byte))
	binary.BigEndian.PutUint64(block[:], hi)
	binary.BigEndian.PutUint64(block[8:], lo)
	e.block.Decrypt(block[:], block[:])
	id, check := int64(binary.BigEndian.Uint64(block[:])), binary.BigEndian.Uint64(block[8:])
	if check != 0 || id < 1 {
		return 0, ErrInvalid
	}
	return id, nil
}

// onStack hides a block from escape analysis, which must assume that any cipher.Block keeps its arguments.
// AES does not, and an allocation or a pool would cost as much as the decryption.
func onStack(block *[aes.BlockSize]byte) *[aes.BlockSize]byte {
	address := uintptr(unsafe.Pointer(block))
	return *(**[aes.BlockSize]byte)(unsafe.Pointer(&address))
}
