package main

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/opaqueid/opaqueid/codec"
)

type decodeCommand struct {
	IDs     []string `arg:"" name:"id" optional:"" help:"Opaque IDs. Without any, one is read from each line of stdin."`
	Details bool     `short:"l" help:"Print three tab-separated columns: the internal ID, and a snowflake's time and worker."`
	keyFlags
	snowflakeFlags
	sqidsFlags
}

func (c *decodeCommand) Run(p *process) error {
	decode, err := c.decoder(p)
	if err != nil {
		return err
	}
	snowflakes, err := c.recognizer(time.Now())
	if err != nil {
		return err
	}
	return convertAll(p, c.IDs, func(dst, text []byte) ([]byte, error) {
		id, err := decode(text)
		if err != nil {
			return nil, err
		}
		dst = strconv.AppendInt(dst, id, 10)
		switch {
		case c.Details:
			dst = snowflakes.appendColumns(dst, id)
		case len(c.IDs) > 0:
			// On stderr, so that $(opaqueid decode ...) is always the integer alone.
			if parts, ok := snowflakes.recognize(id); ok {
				p.notef("%s reads as a snowflake of %s from worker %d", text, parts.Time.Format(timeFormat), parts.Worker)
			}
		}
		return dst, nil
	})
}

func (c *decodeCommand) decoder(p *process) (func(text []byte) (int64, error), error) {
	if c.useSqids() {
		sqids, err := c.sqidsCodec()
		if err != nil {
			return nil, err
		}
		return sqids.Decode, nil
	}
	key, keyErr := c.masterKey(p)
	others, othersErr := readKeys(p)
	ring := keyring{keys: append([][]byte{key}, others...), kinds: map[string][]codec.Codec{}}
	return ring.decode, errors.Join(keyErr, othersErr)
}

// A keyring decodes IDs of any kind, under any of its keys.
type keyring struct {
	keys  [][]byte
	kinds map[string][]codec.Codec // by prefix, one for each key
}

const (
	encryptedDigits = 26
	maxCachedKinds  = 1024
)

var (
	errShape    = fmt.Errorf("not an opaque ID, which is a prefix, an underscore and %d letters and digits; give one ID a line or argument", encryptedDigits)
	errWrongKey = fmt.Errorf("not an ID under this key: it is mistyped, or its key belongs in %s", envReadKeys)
)

// decode puts text in lower case, in place.
func (k keyring) decode(text []byte) (int64, error) {
	for i, c := range text {
		if c-'A' <= 'Z'-'A' {
			text[i] = c + 'a' - 'A'
		}
	}
	underscore := bytes.LastIndexByte(text, '_')
	if underscore < 0 || len(text)-underscore-1 != encryptedDigits {
		return 0, errShape
	}
	codecs, err := k.kind(text[:underscore])
	if err != nil {
		return 0, err
	}
	for _, c := range codecs {
		if id, err := c.Decode(text); err == nil {
			return id, nil
		}
	}
	return 0, errWrongKey
}

func (k keyring) kind(prefix []byte) ([]codec.Codec, error) {
	if codecs, ok := k.kinds[string(prefix)]; ok {
		return codecs, nil
	}
	if codec.CheckPrefix(string(prefix)) != nil {
		return nil, errShape
	}
	var codecs []codec.Codec
	for _, key := range k.keys {
		c, err := codec.NewEncrypted(key, string(prefix))
		if err != nil {
			return nil, err
		}
		codecs = append(codecs, c)
	}
	if len(k.kinds) == maxCachedKinds {
		clear(k.kinds)
	}
	k.kinds[string(prefix)] = codecs
	return codecs, nil
}
