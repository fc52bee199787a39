package sign

import (
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/opaqueid/opaqueid/internal/masterkey"
)

const (
	maxSubjectSize = 256
	timesSize      = 16
)

// A ticket is what the keyid of a short-lived key, or a signed URL, carries. It is encrypted,
// because a subject is often an internal ID.
type ticket struct {
	issued, expires int64
	subject         string
}

func checkSubject(subject string) error {
	if subject == "" {
		return errors.New("sign: the subject is empty")
	}
	if len(subject) > maxSubjectSize {
		return fmt.Errorf("sign: the subject has %d bytes and may have %d", len(subject), maxSubjectSize)
	}
	return nil
}

// A sealer turns tickets into URL-safe text and back. The text is base64url of a random nonce and
// the XChaCha20-Poly1305 box of: issued and expires as 8 big-endian bytes each, then the subject.
type sealer struct {
	aead cipher.AEAD
}

func newSealer(master []byte, name string) (sealer, error) {
	key, err := masterkey.Derive(master, "seal", name, chacha20poly1305.KeySize)
	if err != nil {
		return sealer{}, err
	}
	aead, err := chacha20poly1305.NewX(key)
	return sealer{aead}, err
}

func (s sealer) seal(t ticket, boundTo []byte) string {
	plain := binary.BigEndian.AppendUint64(nil, uint64(t.issued))
	plain = binary.BigEndian.AppendUint64(plain, uint64(t.expires))
	plain = append(plain, t.subject...)
	nonce := make([]byte, chacha20poly1305.NonceSizeX)
	rand.Read(nonce)
	return base64.RawURLEncoding.EncodeToString(s.aead.Seal(nonce, nonce, plain, boundTo))
}

func (s sealer) open(text string, boundTo []byte) (ticket, bool) {
	const nonceSize = chacha20poly1305.NonceSizeX
	// Strict, so that a ticket has one spelling and a revoked one cannot be respelled.
	box, err := base64.RawURLEncoding.Strict().DecodeString(text)
	if err != nil || len(box) < nonceSize {
		return ticket{}, false
	}
	plain, err := s.aead.Open(nil, box[:nonceSize], box[nonceSize:], boundTo)
	if err != nil || len(plain) < timesSize {
		return ticket{}, false
	}
	return ticket{
		issued:  int64(binary.BigEndian.Uint64(plain)),
		expires: int64(binary.BigEndian.Uint64(plain[8:])),
		subject: string(plain[timesSize:]),
	}, true
}
