package main

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/opaqueid/opaqueid/codec"
)

type encodeCommand struct {
	IDs  []string `arg:"" name:"id" optional:"" help:"Internal IDs. Without any, one is read from each line of stdin."`
	Kind string   `short:"k" placeholder:"PREFIX" help:"The kind's prefix, such as ord. The default is id."`
	keyFlags
	sqidsFlags
}

var errNotInteger = errors.New("not an internal ID, which is a whole number in plain digits; give one ID a line or argument")

func (c *encodeCommand) Run(p *process) error {
	encoder, err := c.codec(p)
	if err != nil {
		return err
	}
	return convertAll(p, c.IDs, func(dst, value []byte) ([]byte, error) {
		id, err := strconv.ParseInt(string(value), 10, 64)
		switch {
		case errors.Is(err, strconv.ErrRange):
			return nil, codec.ErrRange
		case err != nil:
			return nil, errNotInteger
		}
		return encoder.Append(dst, id)
	})
}

func (c *encodeCommand) codec(p *process) (codec.Codec, error) {
	if c.useSqids() {
		if c.Kind != "" {
			return nil, statusError{statusUsage, errors.New("--kind does not go with Sqids, which has no prefix")}
		}
		return c.sqidsCodec()
	}
	key, err := c.masterKey(p)
	if err != nil {
		return nil, err
	}
	return codec.NewEncrypted(key, strings.ToLower(strings.TrimSuffix(cmp.Or(c.Kind, "id"), "_")))
}
