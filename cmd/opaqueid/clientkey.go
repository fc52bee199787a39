package main

import (
	"fmt"

	"github.com/opaqueid/opaqueid/sign"
)

type clientKeyCommand struct {
	Name string `arg:"" help:"The client's name, which it sends as its keyid."`
	keyFlags
}

func (c *clientKeyCommand) Help() string {
	return "The secret derives from " + envSigningKey + " if that is set, and otherwise from " + envKey + ". It is printed in hexadecimal."
}

func (c *clientKeyCommand) Run(p *process) error {
	secret, err := c.clientSecret(p, c.Name)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(p.stdout, "%x\n", secret)
	return err
}

func (f keyFlags) clientSecret(p *process, name string) ([]byte, error) {
	key, err := f.signingKey(p)
	if err != nil {
		return nil, err
	}
	return sign.ClientSecret(key, name)
}
