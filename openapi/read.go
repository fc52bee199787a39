package openapi

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxSize = 64 << 20
	// maxAliased bounds what YAML aliases may expand to, in nodes.
	maxAliased = 1 << 20
)

// read parses JSON or YAML into a tree in which no node is shared.
func read(data []byte) (*node, Format, error) {
	if len(data) > maxSize {
		return nil, "", fmt.Errorf("the document is larger than %d MiB", maxSize>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, "", err
	}
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		root, err := readJSON(data)
		return root, JSON, err
	}
	root, err := readYAML(data)
	return root, YAML, err
}

type jsonReader struct {
	*jsontext.Decoder
	data          []byte
	line, counted int
}

func readJSON(data []byte) (*node, error) {
	r := &jsonReader{Decoder: jsontext.NewDecoder(bytes.NewBuffer(data)), data: data, line: 1}
	root, err := r.value()
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, fmt.Errorf("line %d: bad JSON: %w", r.lineAt(e.ByteOffset), e.Err)
	} else if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(data[r.InputOffset():])) > 0 {
		return nil, fmt.Errorf("line %d: text follows the end of the JSON", r.line)
	}
	return root, nil
}

func (r *jsonReader) lineAt(offset int64) int {
	if end := min(int(offset), len(r.data)); end > r.counted {
		r.line += bytes.Count(r.data[r.counted:end], []byte("\n"))
		r.counted = end
	}
	return r.line
}

func (r *jsonReader) value() (*node, error) {
	token, err := r.ReadToken()
	if err != nil {
		return nil, err
	}
	n := &node{Kind: yaml.ScalarNode, Value: token.String()}
	switch token.Kind() {
	case '"':
		n.Tag = "!!str"
	case '{':
		n = object()
	case '[':
		n = list()
	}
	if n.Line = r.lineAt(r.InputOffset()); n.Kind == yaml.ScalarNode {
		return n, nil
	}
	for r.PeekKind() != '}' && r.PeekKind() != ']' {
		child, err := r.value()
		if err != nil {
			return nil, err
		}
		n.Content = append(n.Content, child)
	}
	_, err = r.ReadToken()
	return n, err
}

func readYAML(data []byte) (*node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var document, next node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, errors.New("the document is empty")
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(&next); err == nil && next.Content[0].ShortTag() != "!!null" {
		return nil, errorAt(&next, "a second YAML document begins; a file holds one")
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	root, err := (&expander{open: map[*node]bool{}}).expand(document.Content[0])
	if err == nil {
		root.HeadComment = strings.TrimSpace(document.HeadComment + "\n" + root.HeadComment)
	}
	return root, err
}

// An expander writes out aliases and merge keys, since one anchored schema may serve an ID and a count.
type expander struct {
	open    map[*node]bool // the aliases being expanded
	aliased int
}

func (e *expander) expand(n *node) (*node, error) {
	if len(e.open) > 0 {
		if e.aliased++; e.aliased > maxAliased {
			return nil, errorAt(n, "aliases expand to more than %d values", maxAliased)
		}
	}
	if n.Kind == yaml.AliasNode {
		if e.open[n] {
			return nil, errorAt(n, "the alias *%s holds itself; use $ref for a cycle", n.Value)
		}
		e.open[n] = true
		defer delete(e.open, n)
		return e.expand(n.Alias)
	}
	c := *n
	c.Anchor, c.Content = "", make([]*node, len(n.Content))
	for i, child := range n.Content {
		var err error
		if c.Content[i], err = e.expand(child); err != nil {
			return nil, err
		}
	}
	if c.Kind == yaml.MappingNode {
		return &c, merge(&c)
	}
	return &c, nil
}

// merge applies an object's merge key, and refuses a name that it has twice.
func merge(n *node) error {
	seen := map[string]bool{}
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		if key.Kind != yaml.ScalarNode {
			return errorAt(key, "a key must be plain text")
		} else if seen[key.Value] {
			return errorAt(key, "the key %q appears twice", key.Value)
		}
		seen[key.Value] = true
	}
	at := indexOf(n, "<<")
	if at < 0 || n.Content[at].ShortTag() != "!!merge" {
		return nil
	}
	content := n.Content[:at:at]
	for _, source := range oneOrMany(n.Content[at+1]) {
		if !isObject(source) {
			return errorAt(source, "only objects can be merged with <<")
		}
		for name, value := range members(source) {
			if !seen[name] {
				seen[name], content = true, append(content, str(name), value)
			}
		}
	}
	n.Content = append(content, n.Content[at+2:]...)
	return nil
}
