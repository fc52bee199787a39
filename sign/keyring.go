package sign

import (
	"bytes"
	"hash/maphash"
	"strings"
	"sync/atomic"

	"github.com/opaqueid/opaqueid/internal/masterkey"
)

// A master is one master key with what derives from it.
type master struct {
	key          []byte
	keyIDs, urls sealer
}

func newMaster(key []byte) (master, error) {
	keyIDs, err := newSealer(key, "keyid")
	if err != nil {
		return master{}, err
	}
	urls, err := newSealer(key, "url")
	return master{key: bytes.Clone(key), keyIDs: keyIDs, urls: urls}, err
}

func (m master) issuedSecret(keyID string) ([]byte, error) {
	return masterkey.Derive(m.key, "issued", keyID, secretSize)
}

// A sharedKey is all that an HMAC keyid stands for.
type sharedKey struct {
	identity Identity
	expires  int64     // 0 for never
	macs     []*macKey // by master key; nil where that one did not issue the key
}

// A keyring derives HMAC keys, and keeps those in use in a fixed table where a newcomer replaces
// whatever had its slot. Only keys that signed something get in, so made-up keyids cost no memory.
type keyring struct {
	masters []master // the first writes
	seed    maphash.Seed
	recent  [1 << 14]atomic.Pointer[sharedKey]
}

func (k *keyring) slot(keyID string) *atomic.Pointer[sharedKey] {
	return &k.recent[maphash.String(k.seed, keyID)%uint64(len(k.recent))]
}

// find returns the key and whether it was in the table.
func (k *keyring) find(keyID string) (key *sharedKey, cached bool, _ *Error) {
	if key := k.slot(keyID).Load(); key != nil && key.identity.KeyID == keyID {
		return key, true, nil
	}
	keyID = strings.Clone(keyID) // not to keep the whole header alive
	key = &sharedKey{macs: make([]*macKey, len(k.masters))}
	if strings.HasPrefix(keyID, issuedPrefix) {
		return key, false, k.deriveIssued(key, keyID)
	}
	key.identity = newIdentity(Client, keyID, keyID)
	for i, m := range k.masters {
		secret, err := ClientSecret(m.key, keyID)
		if err != nil {
			return nil, false, refuse(CodeMalformed, "The keyid must not hold a space, quote or backslash.")
		}
		key.macs[i] = newMACKey(secret)
	}
	return key, false, nil
}

func (k *keyring) deriveIssued(key *sharedKey, keyID string) *Error {
	for i, m := range k.masters {
		t, ok := m.keyIDs.open(keyID[len(issuedPrefix):], nil)
		if !ok {
			continue
		}
		secret, err := m.issuedSecret(keyID)
		if err != nil {
			return lookupFailed(err)
		}
		key.identity, key.expires, key.macs[i] = t.identity(Issued, keyID), t.expires, newMACKey(secret)
		return nil
	}
	return refuse(CodeKeyUnknown, "This server did not issue the signing key, or no longer has the master key for it. Log in again.")
}

func (k *keyring) keep(key *sharedKey) { k.slot(key.identity.KeyID).Store(key) }

func lookupFailed(cause error) *Error {
	return unavailable(CodeKeyLookupFailed, "The server could not look up the signing key. Sign the request again and retry shortly.", cause)
}
