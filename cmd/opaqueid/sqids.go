package main

import (
	"io"
	"os"
	"strings"

	"github.com/opaqueid/opaqueid/codec"
)

// sqidsFlags is embedded by encode and decode.
type sqidsFlags struct {
	Sqids     bool   `group:"Sqids" help:"Use Sqids, which takes no key and is not secret. The other Sqids flags imply this."`
	Alphabet  string `group:"Sqids" name:"sqids-alphabet" placeholder:"CHARS" help:"The alphabet, if not the default."`
	MinLength int    `group:"Sqids" name:"sqids-min-length" placeholder:"N" help:"The minimum length."`
	Blocklist string `group:"Sqids" name:"sqids-blocklist" placeholder:"FILE" help:"Words to block in place of the default list, one a line."`
}

func (f sqidsFlags) useSqids() bool { return f != sqidsFlags{} }

func (f sqidsFlags) sqidsCodec() (codec.Codec, error) {
	config := codec.SqidsConfig{Alphabet: f.Alphabet, MinLength: f.MinLength}
	if f.Blocklist != "" {
		file, err := os.Open(f.Blocklist)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		words, err := io.ReadAll(textReader(file))
		if err != nil {
			return nil, err
		}
		config.Blocklist = append([]string{}, strings.Fields(string(words))...)
	}
	return codec.NewSqids(config)
}
