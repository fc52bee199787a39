package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/opaqueid/opaqueid/internal/masterkey"
)

const (
	envKey          = "OPAQUEID_KEY"
	envSigningKey   = "OPAQUEID_SIGNING_KEY"
	envReadKeys     = "OPAQUEID_READ_KEYS"
	envClient       = "OPAQUEID_CLIENT"
	envClientSecret = "OPAQUEID_CLIENT_SECRET"

	maxKeyFileSize = 4096
)

var errNoKey = errors.New("no key: set " + envKey + " or give --key-file; `opaqueid keygen` makes one")

// keyFlags is embedded by each command that needs a master key.
type keyFlags struct {
	KeyFile string `placeholder:"FILE" help:"Read the master key from this file, not from the environment."`
}

// masterKey returns the master key for IDs.
func (f keyFlags) masterKey(p *process) ([]byte, error) {
	return f.load(p, envKey)
}

// signingKey returns the master key for signatures.
func (f keyFlags) signingKey(p *process) ([]byte, error) {
	if p.getenv(envSigningKey) != "" {
		return f.load(p, envSigningKey)
	}
	return f.load(p, envKey)
}

func (f keyFlags) load(p *process, variable string) ([]byte, error) {
	if f.KeyFile != "" {
		key, err := readKeyFile(f.KeyFile)
		if err != nil {
			return nil, err
		}
		return checked(f.KeyFile, key)
	}
	key := p.getenv(variable)
	if key == "" {
		return nil, errNoKey
	}
	// An application takes the variable as it is, so trimming it here would give other IDs than the application's.
	if key != strings.TrimFunc(key, isWrapping) {
		p.notef("warning: %s starts or ends with a space, a quote or an invisible character, which counts as part of the key", variable)
	}
	return checked(variable, key)
}

// readKeys returns the keys that are accepted but never written.
func readKeys(p *process) ([][]byte, error) {
	var keys [][]byte
	var reasons []error
	for i, text := range strings.Split(p.getenv(envReadKeys), ",") {
		if text = strings.TrimSpace(text); text != "" {
			key, err := checked(fmt.Sprintf("%s, key %d", envReadKeys, i+1), text)
			keys, reasons = append(keys, key), append(reasons, err)
		}
	}
	return keys, errors.Join(reasons...)
}

func checked(source, key string) ([]byte, error) {
	if err := masterkey.Check([]byte(key)); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return []byte(key), nil
}

// readKeyFile returns the one line of a file that holds a key or a secret. Any text would serve as a master
// key and give wrong IDs in silence, so what may or may not be part of the key is refused.
func readKeyFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(textReader(file), maxKeyFileSize+1))
	if err != nil {
		return "", err
	}
	key := string(bytes.Trim(data, "\r\n"))
	var fault string
	switch {
	case len(data) > maxKeyFileSize:
		fault = fmt.Sprintf("is larger than %d bytes", maxKeyFileSize)
	case key == "":
		fault = "is empty"
	case strings.ContainsAny(key, "\r\n"):
		fault = "has more than one line"
	case strings.Contains(key, "OPAQUEID_"):
		fault = "holds a variable's name"
	case key != strings.TrimFunc(key, isWrapping):
		fault = "has spaces or quotes around its text"
	case strings.ContainsFunc(key, func(r rune) bool { return unicode.IsControl(r) || r == unicode.ReplacementChar }):
		fault = "is not plain text"
	default:
		return key, nil
	}
	return "", fmt.Errorf("%s %s; it must hold the key and nothing else", path, fault)
}
