package sign

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/asn1"
	"fmt"
	"hash"
	"math/big"
	"sync"
)

// The names of the algorithms in RFC 9421's registry.
const (
	algHMAC    = "hmac-sha256"
	algEd25519 = "ed25519"
	algP256    = "ecdsa-p256-sha256"
)

const p256Size = 32

// A macKey computes HMAC-SHA256. Reusing a keyed state halves the work.
type macKey struct {
	states sync.Pool
}

func newMACKey(secret []byte) *macKey {
	return &macKey{states: sync.Pool{New: func() any { return hmac.New(sha256.New, secret) }}}
}

func (k *macKey) appendSum(dst, base []byte) []byte {
	state := k.states.Get().(hash.Hash)
	state.Reset()
	state.Write(base)
	dst = state.Sum(dst)
	k.states.Put(state)
	return dst
}

func algorithmOf(key crypto.PublicKey) (string, error) {
	switch key := key.(type) {
	case ed25519.PublicKey:
		if len(key) == ed25519.PublicKeySize {
			return algEd25519, nil
		}
	case *ecdsa.PublicKey:
		if key != nil && key.Curve == elliptic.P256() {
			return algP256, nil
		}
	}
	return "", fmt.Errorf("a %T is not a valid ed25519.PublicKey or P-256 *ecdsa.PublicKey", key)
}

// checkAlgorithm refuses a signature that cannot be from a key of the given algorithm.
func checkAlgorithm(alg, claimed string, signature []byte) *Error {
	const derSequence = 0x30
	size := ed25519.SignatureSize // also that of P-256
	if alg == algHMAC {
		size = sha256.Size
	}
	switch {
	case claimed != "" && claimed != alg:
		return refuse(CodeAlgorithm, "The parameter alg is %.32q, but this key signs with %s.", claimed, alg)
	case len(signature) == size:
		return nil
	case alg == algP256 && len(signature) > size && signature[0] == derSequence:
		return refuse(CodeAlgorithm, "The ECDSA signature is DER-encoded. Send r and s as 32 big-endian bytes each.")
	}
	return refuse(CodeAlgorithm, "The signature has %d bytes, but this key signs with %s, which gives %d. Encode the raw bytes in base64.", len(signature), alg, size)
}

// verifyPublic takes a key that algorithmOf accepts and a signature that checkAlgorithm accepts.
func verifyPublic(key crypto.PublicKey, base, signature []byte) bool {
	if key, ok := key.(ed25519.PublicKey); ok {
		return ed25519.Verify(key, base, signature)
	}
	sum := sha256.Sum256(base)
	r, s := new(big.Int).SetBytes(signature[:p256Size]), new(big.Int).SetBytes(signature[p256Size:])
	return ecdsa.Verify(key.(*ecdsa.PublicKey), sum[:], r, s)
}

func signPrivate(key crypto.Signer, alg string, base []byte) ([]byte, error) {
	if alg == algEd25519 {
		return key.Sign(rand.Reader, base, crypto.Hash(0))
	}
	sum := sha256.Sum256(base)
	der, err := key.Sign(rand.Reader, sum[:], crypto.SHA256)
	if err != nil {
		return nil, err
	}
	var pair struct{ R, S *big.Int }
	if _, err := asn1.Unmarshal(der, &pair); err != nil {
		return nil, err
	}
	signature := make([]byte, 2*p256Size)
	pair.R.FillBytes(signature[:p256Size])
	pair.S.FillBytes(signature[p256Size:])
	return signature, nil
}
