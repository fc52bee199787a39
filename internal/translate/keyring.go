package translate

import (
	"errors"

	"github.com/opaqueid/opaqueid/codec"
)

// A Keyring holds the codecs of each kind, by rules.Kind.Index.
type Keyring []Codecs

// Codecs are the ways to write and read one kind.
type Codecs struct {
	Current codec.Codec
	Old     []OldCodec
}

// An OldCodec is read but never written.
type OldCodec struct {
	codec.Codec
	Reason OldReason
}

// OldReason tells why an OldCodec is kept. Events carry it as their code.
type OldReason string

// The reasons.
const (
	ReadKey    OldReason = "read_key_used"
	ReadCodec  OldReason = "read_codec_used"
	FormerKind OldReason = "former_kind_used"
)

// Decode tries each codec in turn. The reason is "" for the current one.
func (c *Codecs) Decode(text string) (int64, OldReason, error) {
	id, err := c.Current.Decode(viewBytes(text))
	if err == nil {
		return id, "", nil
	}
	for _, old := range c.Old {
		if !errors.Is(err, codec.ErrInvalid) {
			break
		}
		if id, err = old.Decode(viewBytes(text)); err == nil {
			return id, old.Reason, nil
		}
	}
	return 0, "", err
}
