package sign

import (
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/opaqueid/opaqueid/internal/masterkey"
)

const (
	secretSize = 64
	// issuedPrefix begins the keyid of every short-lived key, and no client's name.
	issuedPrefix = "issued."
)

// ClientSecret returns the 64-byte secret of the named client, whose keyid is its name.
// A server needs no list of clients: it derives the same secret from the keyid.
func ClientSecret(master []byte, name string) ([]byte, error) {
	if err := checkKeyID(name); err != nil {
		return nil, err
	}
	if strings.HasPrefix(name, issuedPrefix) {
		return nil, fmt.Errorf("sign: client names that begin with %q are reserved for short-lived keys", issuedPrefix)
	}
	return masterkey.Derive(master, "client", name, secretSize)
}

func checkKeyID(keyID string) error {
	if keyID == "" || len(keyID) > maxKeyIDSize || !isPlain(keyID) {
		return fmt.Errorf("sign: a client name or keyid is 1 to %d ASCII characters with no space, quote or backslash, not %.64q", maxKeyIDSize, keyID)
	}
	return nil
}

// isPlain reports whether text can stand between quotes in a header as it is.
func isPlain(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' || c > '~' || c == '"' || c == '\\' })
}

// A Key is a short-lived signing key. Send it to its subject as JSON, over HTTPS and with
// Cache-Control: no-store; the JavaScript client takes that JSON as it is.
type Key struct {
	// ID is the keyid. It carries the subject and the expiry, encrypted.
	ID string `json:"keyid"`
	// Secret is the HMAC-SHA256 key.
	Secret Secret `json:"secret"`
	// Issued is the server's time when it made the key, in Unix seconds.
	Issued int64 `json:"issued"`
	// Expires is the last second in which the key is accepted.
	Expires int64 `json:"expires"`
}

// LogValue keeps the secret out of structured logs.
func (k Key) LogValue() slog.Value {
	return slog.GroupValue(slog.String("keyid", k.ID), slog.Int64("expires", k.Expires))
}

// A Secret is an HMAC key. It is hexadecimal in JSON, and packages fmt and slog do not print it.
type Secret []byte

// MarshalText returns the secret in hexadecimal.
func (s Secret) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, s), nil }

// UnmarshalText reads a secret in hexadecimal, ignoring space around it.
func (s *Secret) UnmarshalText(text []byte) error {
	secret, err := hex.DecodeString(strings.TrimSpace(string(text)))
	if err != nil {
		return errors.New("sign: the secret is not hexadecimal") // err would quote a part of it
	}
	*s = secret
	return nil
}

// String hides the secret.
func (Secret) String() string { return "[secret]" }

// Format hides the secret under every verb.
func (s Secret) Format(f fmt.State, _ rune) { fmt.Fprint(f, s.String()) }

// LogValue hides the secret from slog, which would use MarshalText.
func (s Secret) LogValue() slog.Value { return slog.StringValue(s.String()) }

// IssueKey returns a new short-lived key whose requests have subject as their signer. Call it once
// a user has logged in, and again to renew. Nothing is stored: any Verifier with the same master
// key accepts the key.
func (v *Verifier) IssueKey(subject string) (Key, error) {
	if err := checkSubject(subject); err != nil {
		return Key{}, err
	}
	now := v.clock().Unix()
	t := ticket{issued: now, expires: now + int64(v.keyLifetime/time.Second), subject: subject}
	writer := v.keys.masters[0]
	keyID := issuedPrefix + writer.keyIDs.seal(t, nil)
	secret, err := writer.issuedSecret(keyID)
	return Key{ID: keyID, Secret: secret, Issued: t.issued, Expires: t.expires}, err
}
