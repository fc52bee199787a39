// Package idblock holds the steps of codec.Encrypted. With many IDs it pays to take each step for all of them,
// since the processor then overlaps their encryption.
package idblock

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"unsafe"
)

// A Block is an ID on its way between an integer and a text.
type Block [aes.BlockSize]byte

// Set makes the Block that of an internal ID, before encryption.
func (b *Block) Set(id int64) { b.set(uint64(id), 0) }

func (b *Block) set(hi, lo uint64) {
	binary.BigEndian.PutUint64(b[:], hi)
	binary.BigEndian.PutUint64(b[8:], lo)
}

func (b *Block) halves() (hi, lo uint64) {
	return binary.BigEndian.Uint64(b[:]), binary.BigEndian.Uint64(b[8:])
}

// OnStack hides a Block from escape analysis, which must assume that any cipher.Block keeps its arguments.
// AES does not, and an allocation or a pool would cost as much as the encryption.
func OnStack(b *Block) *Block {
	address := uintptr(unsafe.Pointer(b))
	return *(**Block)(unsafe.Pointer(&address))
}

// A Cipher is the key and the prefix of one kind.
type Cipher struct {
	aes  cipher.Block
	lead string // the prefix and its underscore
	// leadStart is all of most leads, and takes one store to copy.
	leadStart [16]byte
}

// New returns the Cipher for an AES key.
func New(key []byte, prefix string) (*Cipher, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	c := &Cipher{aes: block, lead: prefix + "_"}
	copy(c.leadStart[:], c.lead)
	return c, nil
}

// Size is the length of each text.
func (c *Cipher) Size() int { return len(c.lead) + digits }

// Encrypt encrypts a Block in place.
func (c *Cipher) Encrypt(b *Block) { c.aes.Encrypt(b[:], b[:]) }

// Decode returns the internal ID that a text stands for, or 0.
func (c *Cipher) Decode(text []byte) int64 {
	if len(text) != c.Size() || string(text[:len(c.lead)]) != c.lead {
		return 0
	}
	hi, lo, ok := parseBase32((*[digits]byte)(text[len(c.lead):]))
	if !ok {
		return 0
	}
	b := OnStack(new(Block))
	b.set(hi, lo)
	c.aes.Decrypt(b[:], b[:])
	if id, check := b.halves(); check == 0 {
		return max(int64(id), 0)
	}
	return 0
}
