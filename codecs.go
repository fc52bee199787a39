package opaqueid

import (
	"errors"
	"fmt"
	"slices"

	"github.com/opaqueid/opaqueid/codec"
	"github.com/opaqueid/opaqueid/internal/translate"
)

type codecSettings struct {
	readKeys    [][]byte
	write, read []codecChoice
	former      [][2]string // a kind, and what it was
}

type codecChoice struct {
	codec.Codec
	kinds []string // none for all
}

// ReadKeys adds master keys that are accepted, for IDs and for signatures, but never written. To rotate a key,
// deploy the new one here, and then swap the two.
func ReadKeys(keys ...[]byte) Option {
	return func(s *settings) {
		for _, key := range keys {
			s.codecs.readKeys = append(s.codecs.readKeys, s.checkKey("ReadKeys", key))
		}
	}
}

// Codec replaces the encrypted format for the given kinds, or for all if none is given. With [codec.Sqids],
// IDs are short but not secret, and kinds that share a codec are not kept apart.
func Codec(c codec.Codec, kinds ...string) Option {
	return func(s *settings) { s.codecs.write = s.addCodec("Codec", s.codecs.write, c, kinds) }
}

// ReadCodec adds a codec that is accepted but never written, for the given kinds or for all, so that links
// published in its format keep working.
func ReadCodec(c codec.Codec, kinds ...string) Option {
	return func(s *settings) { s.codecs.read = s.addCodec("ReadCodec", s.codecs.read, c, kinds) }
}

func (s *settings) addCodec(option string, choices []codecChoice, c codec.Codec, kinds []string) []codecChoice {
	if c == nil {
		s.report(option, errors.New("the codec is nil"))
	}
	return append(choices, codecChoice{c, kinds})
}

// Formerly goes on accepting the kind that a kind's fields had before, so that declaring it breaks no
// published link: Formerly("ord", "id"). Until it is removed, any ID of the former kind passes in those fields.
func Formerly(kind, former string) Option {
	return func(s *settings) {
		s.report("Formerly", codec.CheckPrefix(former))
		s.codecs.former = append(s.codecs.former, [2]string{kind, former})
	}
}

// keyring builds the codecs of each kind, and checks that the options name only kinds that exist.
func (s *settings) keyring(key []byte) translate.Keyring {
	prefixes := s.rules.Prefixes()
	check := func(option string, kinds ...string) {
		for _, kind := range kinds {
			if !slices.Contains(prefixes, kind) {
				s.report(option, undeclared(kind))
			}
		}
	}
	for _, choice := range s.codecs.write {
		check("Codec", choice.kinds...)
	}
	for _, choice := range s.codecs.read {
		check("ReadCodec", choice.kinds...)
	}
	for _, pair := range s.codecs.former {
		check("Formerly", pair[0])
	}

	keyring := make(translate.Keyring, len(prefixes))
	for i, prefix := range prefixes {
		codecs := s.codecs.of(key, prefix)
		for _, pair := range s.codecs.former {
			if pair[0] != prefix {
				continue
			}
			former := s.codecs.of(key, pair[1])
			codecs.Old = append(codecs.Old, translate.OldCodec{Codec: former.Current, Reason: translate.FormerKind})
			codecs.Old = append(codecs.Old, former.Old...)
		}
		keyring[i] = codecs
	}
	return keyring
}

func undeclared(kind string) error {
	return fmt.Errorf("the kind %q is not declared; Kind or Resource declares one", kind)
}

func (c *codecSettings) of(key []byte, prefix string) translate.Codecs {
	encrypted := func(key []byte) codec.Codec {
		e, _ := codec.NewEncrypted(key, prefix) // a bad key or prefix has been reported
		return e
	}
	codecs := translate.Codecs{Current: encrypted(key)}
	named := false
	for _, choice := range c.write {
		if names := slices.Contains(choice.kinds, prefix); names || len(choice.kinds) == 0 && !named {
			codecs.Current, named = choice.Codec, names
		}
	}
	for _, key := range c.readKeys {
		codecs.Old = append(codecs.Old, translate.OldCodec{Codec: encrypted(key), Reason: translate.ReadKey})
	}
	for _, choice := range c.read {
		if len(choice.kinds) == 0 || slices.Contains(choice.kinds, prefix) {
			codecs.Old = append(codecs.Old, translate.OldCodec{Codec: choice.Codec, Reason: translate.ReadCodec})
		}
	}
	return codecs
}
