package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/opaqueid/opaqueid/internal/masterkey"
)

type keygenCommand struct {
	Output string `short:"o" placeholder:"FILE" help:"Write the key to a new file that only you can read."`
}

func (c *keygenCommand) Run(p *process) error {
	if c.Output == "" {
		return writeNewKey(p.stdout)
	}
	file, err := os.OpenFile(c.Output, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists and is left as it is: replacing a key would break every ID made with it", c.Output)
	}
	if err != nil {
		return err
	}
	return errors.Join(writeNewKey(file), file.Sync(), file.Close())
}

// writeNewKey uses hexadecimal, which needs no quoting in a shell, YAML or a comma-separated list.
func writeNewKey(w io.Writer) error {
	key := make([]byte, masterkey.MinSize)
	rand.Read(key)
	_, err := fmt.Fprintf(w, "%x\n", key)
	return err
}
