package middleware

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/opaqueid/opaqueid/internal/translate"
)

// A stream translates a response's body piece by piece.
type stream interface {
	Write(dst, chunk []byte) ([]byte, *translate.Fault)
	End(dst []byte) ([]byte, *translate.Fault)
	// Unfinished reports whether the body so far stops within a value.
	Unfinished() bool
}

// serve runs the handlers with a writer that encodes what they write.
func (p *pass) serve(mode Mode) {
	c := p.c
	if mode == Off {
		c.Next()
		return
	}
	p.prepare(&p.out, translate.Out, mode)
	w, outer := &p.writer, c.Writer
	w.start(p, mode)
	c.Writer, p.encodes = w, true

	// HandleContext has dropped the first pass's writer, but the handler that called it may write on.
	if p.first != p && p.first.encodes && !wraps(outer, &p.first.writer) {
		outer = &p.first.writer
	}
	returned := false
	defer func() {
		if c.Writer = outer; !returned {
			w.abandon()
		}
		if p.first == p && w.linger() {
			c.Writer = w
		}
	}()
	c.Next()
	w.end()
	returned = true
}

// chooseStream decides how to read a response from its headers and its first bytes, which are nil if they
// are compressed. It returns nil for a response that passes untouched.
func (p *pass) chooseStream(status int, header http.Header, first []byte) (stream, *refusal) {
	if isFile(header) || p.route.Body.Ignored && labelOf(header) != labelUnreadable {
		return nil, nil
	}
	switch labelOf(header) {
	case labelJSON:
		p.json.Start(&p.out, p.route.Body)
		return &p.json, nil
	case labelEvents:
		return translate.NewEvents(&p.out, p.route), nil
	case labelUnreadable:
		cause := fmt.Errorf("IDs in %s are not translated; send JSON, or exempt the route with Bypass", mediaType(header))
		return nil, withheld("unsupported_format", cause, routeOption("Bypass", p.route))
	case labelScript:
		if query := p.c.Request.URL.Query(); len(query) > 0 {
			return translate.NewJSONP(&p.out, p.route.Body, query), nil
		}
	case labelNone:
		if translate.MayBeJSON(first) {
			return translate.NewUnlabelled(&p.out, p.route.Body), nil
		}
	}
	if status/100 == 3 && firstValue(header, "Location") != "" {
		return translate.Verbatim{}, nil // held back, since it repeats the Location
	}
	return nil, nil
}

func isFile(header http.Header) bool {
	if ranges := firstValue(header, "Accept-Ranges"); ranges != "" && ranges != "none" {
		return true
	}
	disposition, _, _ := strings.Cut(firstValue(header, "Content-Disposition"), ";")
	return strings.EqualFold(strings.TrimSpace(disposition), "attachment")
}

// describe names an untouched response for the audit.
func describe(header http.Header) string {
	media := cmp.Or(mediaType(header), "no type")
	if isFile(header) {
		return media + " file"
	}
	return media
}
