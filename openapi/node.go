package openapi

import (
	"fmt"
	"iter"
	"slices"

	"go.yaml.in/yaml/v3"
)

// A node is a JSON value that remembers its line, its members' order and, from YAML, its style and comments.
// Typed models of OpenAPI lose those. The functions below take nil for a value that is absent.
type node = yaml.Node

func isObject(n *node) bool { return n != nil && n.Kind == yaml.MappingNode }

// text returns a scalar as it is written, and "" for anything else.
func text(n *node) string {
	if n == nil || n.Kind != yaml.ScalarNode {
		return ""
	}
	return n.Value
}

func members(n *node) iter.Seq2[string, *node] {
	return func(yield func(string, *node) bool) {
		for i := 0; isObject(n) && i < len(n.Content); i += 2 {
			if !yield(n.Content[i].Value, n.Content[i+1]) {
				return
			}
		}
	}
}

func elements(n *node) []*node {
	if n == nil || n.Kind != yaml.SequenceNode {
		return nil
	}
	return n.Content
}

// oneOrMany returns a list's elements, or else the value itself.
func oneOrMany(n *node) []*node {
	if n == nil || n.Kind == yaml.SequenceNode {
		return elements(n)
	}
	return []*node{n}
}

func indexOf(n *node, name string) int {
	for i := 0; isObject(n) && i < len(n.Content); i += 2 {
		if n.Content[i].Value == name {
			return i
		}
	}
	return -1
}

func get(n *node, names ...string) *node {
	for _, name := range names {
		i := indexOf(n, name)
		if i < 0 {
			return nil
		}
		n = n.Content[i+1]
	}
	return n
}

// put replaces a member where it stands, or adds it at the end.
func put(n *node, name string, value *node) {
	if i := indexOf(n, name); i >= 0 {
		n.Content[i+1] = value
	} else {
		n.Content = append(n.Content, str(name), value)
	}
}

func remove(n *node, names ...string) {
	for _, name := range names {
		if i := indexOf(n, name); i >= 0 {
			n.Content = slices.Delete(n.Content, i, i+2)
		}
	}
}

// ensure returns the object at a path, and makes what is missing of it.
func ensure(n *node, names ...string) *node {
	for _, name := range names {
		if !isObject(get(n, name)) {
			put(n, name, object())
		}
		n = get(n, name)
	}
	return n
}

func str(value string) *node { return &node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value} }

func setString(n *node, value string) {
	n.Kind, n.Tag, n.Value, n.Style, n.Content = yaml.ScalarNode, "!!str", value, 0, nil
}

func object() *node { return &node{Kind: yaml.MappingNode, Tag: "!!map"} }

func objectOf(name string, value *node) *node {
	n := object()
	put(n, name, value)
	return n
}

func list(values ...*node) *node {
	return &node{Kind: yaml.SequenceNode, Tag: "!!seq", Content: values}
}

// clone copies a tree. If copies is not nil, it is told where each node went.
func clone(n *node, copies map[*node]*node) *node {
	c := *n
	c.Content = make([]*node, len(n.Content))
	for i, child := range n.Content {
		c.Content[i] = clone(child, copies)
	}
	if copies != nil {
		copies[n] = &c
	}
	return &c
}

func errorAt(n *node, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", n.Line, fmt.Errorf(format, args...))
}
