package main

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/opaqueid/opaqueid/sign"
)

// masterKey returns the key in dir, which the first run makes. A real service takes its key from a secret store:
// []byte(os.Getenv("OPAQUEID_KEY")).
func masterKey(dir string) ([]byte, error) {
	path := filepath.Join(dir, "master.key")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		random := make([]byte, 32)
		rand.Read(random)
		text = fmt.Appendf(nil, "%x\n", random)
		err = os.WriteFile(path, text, 0o600)
	}
	return bytes.TrimSpace(text), err
}

// writeCredentials leaves what the scripts need in dir: the address, and each user's secret as
// `opaqueid client-key NAME` prints it. Clients never need the master key.
func writeCredentials(dir, url string) error {
	key, err := masterKey(dir)
	if err != nil {
		return err
	}
	for _, name := range []string{"alice", "bob"} {
		secret, err := sign.ClientSecret(key, name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name+".secret"), fmt.Appendf(nil, "%x\n", secret), 0o600); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, "url"), []byte(url+"\n"), 0o600)
}
