// Package masterkey checks a master key and derives from it one key for each use.
package masterkey

import (
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"
)

// MinSize is the least length of a master key, in bytes.
const MinSize = 32

// Check reports why master cannot serve as a master key.
func Check(master []byte) error {
	switch {
	case len(master) == 0:
		return errors.New("the key is empty (is its environment variable set?); `opaqueid keygen` makes one")
	case len(master) < MinSize:
		return fmt.Errorf("the key has %d bytes and needs at least %d; `opaqueid keygen` makes one", len(master), MinSize)
	}
	return nil
}

// Derive returns size bytes of HKDF-SHA256 with no salt and the info "opaqueid/v1/<use>/<name>".
func Derive(master []byte, use, name string, size int) ([]byte, error) {
	if err := Check(master); err != nil {
		return nil, err
	}
	return hkdf.Key(sha256.New, master, nil, "opaqueid/v1/"+use+"/"+name, size)
}
