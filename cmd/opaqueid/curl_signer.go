package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/opaqueid/opaqueid/sign"
)

// signerFlags say who signs. A file named on the command line beats the environment, where a client's
// secret beats a master key.
type signerFlags struct {
	Client     string `placeholder:"NAME" help:"Sign as this client. The default is OPAQUEID_CLIENT, or else cli."`
	SecretFile string `placeholder:"FILE" help:"Read the client's secret from this file, not from OPAQUEID_CLIENT_SECRET."`
	keyFlags
}

const (
	defaultClient    = "cli"
	clientSecretSize = 64
)

func (f signerFlags) signer(p *process) (*sign.Signer, error) {
	name := cmp.Or(f.Client, p.getenv(envClient))
	switch {
	case f.SecretFile != "" && f.KeyFile != "":
		return nil, statusError{statusUsage, errors.New("give --secret-file or --key-file, not both")}
	case f.SecretFile != "":
		text, err := readKeyFile(f.SecretFile)
		if err != nil {
			return nil, err
		}
		return secretSigner(name, f.SecretFile, text)
	case f.KeyFile == "" && p.getenv(envClientSecret) != "":
		return secretSigner(name, envClientSecret, p.getenv(envClientSecret))
	}
	name = cmp.Or(name, defaultClient)
	secret, err := f.clientSecret(p, name)
	if errors.Is(err, errNoKey) {
		return nil, fmt.Errorf("%w. To sign without the master key, set %s and %s", err, envClient, envClientSecret)
	}
	if err != nil {
		return nil, err
	}
	return sign.NewSigner(name, secret)
}

func secretSigner(name, source, text string) (*sign.Signer, error) {
	if name == "" {
		return nil, fmt.Errorf("whose secret is in %s? Give --client or set %s", source, envClient)
	}
	var secret sign.Secret
	if secret.UnmarshalText([]byte(text)) != nil || len(secret) != clientSecretSize {
		return nil, fmt.Errorf("%s must hold the %d hexadecimal digits that `opaqueid client-key` prints", source, 2*clientSecretSize)
	}
	return sign.NewSigner(name, secret)
}
