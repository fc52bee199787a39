package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"

	"github.com/bytedance/sonic"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/opaqueid/opaqueid/codec"
)

// The peers use our codec, and a name rule that is simpler than ours.

func isIDName[T string | []byte](name T) bool {
	if n := len(name); n > 0 && name[n-1] == 's' {
		name = name[:n-1]
	}
	n := len(name)
	return n >= 2 && name[n-1]|' ' == 'd' && name[n-2]|' ' == 'i' && (n < 4 || name[n-4]|' ' != 'p' || name[n-3] != 'a')
}

// A splicer copies JSON around the IDs that jsontext's tokens show it. It keeps its decoder and buffers.
type splicer struct {
	codec   codec.Codec
	decoder jsontext.Decoder
	source  bytes.Buffer
	out     []byte
	inID    []bool // for each open container
}

func (s *splicer) rewrite(src []byte, encode bool) ([]byte, error) {
	s.source = *bytes.NewBuffer(src) // which jsontext reads in place
	d := &s.decoder
	d.Reset(&s.source, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	s.out, s.inID = s.out[:0], append(s.inID[:0], false)
	copied, isID := 0, false
	for {
		container, length := d.StackIndex(d.StackDepth())
		if container != '{' {
			isID = s.inID[len(s.inID)-1]
		}
		kind := d.PeekKind()
		if kind != '"' && kind != '0' {
			if _, err := d.ReadToken(); errors.Is(err, io.EOF) {
				return bytes.Clone(append(s.out, src[copied:]...)), nil
			} else if err != nil {
				return nil, err
			}
			switch kind {
			case '{', '[':
				s.inID = append(s.inID, isID)
			case '}', ']':
				s.inID = s.inID[:len(s.inID)-1]
			}
			continue
		}
		value, err := d.ReadValue()
		if err != nil {
			return nil, err
		}
		end := int(d.InputOffset())
		switch {
		case container == '{' && length%2 == 0:
			isID = isIDName([]byte(value[1 : len(value)-1]))
		case isID && encode && kind == '0':
			if id, _ := strconv.ParseInt(string(value), 10, 64); id > 0 {
				s.out, _ = s.codec.Append(append(append(s.out, src[copied:end-len(value)]...), '"'), id)
				s.out, copied = append(s.out, '"'), end
			}
		case isID && !encode && kind == '"':
			if id, err := s.codec.Decode(value[1 : len(value)-1]); err == nil {
				s.out, copied = strconv.AppendInt(append(s.out, src[copied:end-len(value)]...), id, 10), end
			}
		}
	}
}

var sonicNumbers = sonic.Config{UseNumber: true}.Froze()

// walkTree decodes JSON with sonic, changes the IDs in the tree, and encodes it again.
func walkTree(c codec.Codec, src []byte, encode bool) ([]byte, error) {
	var walk func(node any, isID bool) any
	walk = func(node any, isID bool) any {
		switch value := node.(type) {
		case map[string]any:
			for name, member := range value {
				value[name] = walk(member, isIDName(name))
			}
		case []any:
			for i, element := range value {
				value[i] = walk(element, isID)
			}
		case json.Number:
			if isID && encode {
				if id, _ := value.Int64(); id > 0 {
					text, _ := c.Append(make([]byte, 0, 32), id)
					return string(text)
				}
			}
		case string:
			if isID && !encode {
				if id, err := c.Decode([]byte(value)); err == nil {
					return id
				}
			}
		}
		return node
	}
	var tree any
	if err := sonicNumbers.Unmarshal(src, &tree); err != nil {
		return nil, err
	}
	return sonicNumbers.Marshal(walk(tree, false))
}
