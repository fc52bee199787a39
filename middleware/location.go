package middleware

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/opaqueid/opaqueid/internal/translate"
)

// encodeHeaders translates a response's headers in place. page is the body so far; it is returned with a
// redirect's link translated too.
func (p *pass) encodeHeaders(status int, header http.Header, page []byte) ([]byte, *translate.Fault) {
	location := firstValue(header, "Location")
	if location == "" && len(p.route.Headers) == 0 && header["Content-Location"] == nil {
		return page, nil
	}
	t := p.out // a copy, since the body's translation may be under way
	if fault := t.Headers(p.route, header); fault != nil {
		return page, fault
	}
	for _, name := range [...]string{"Location", "Content-Location"} {
		value := firstValue(header, name)
		if value == "" || p.route.Header(name) != nil {
			continue
		}
		p.holdMinted()
		encoded, fault := t.Location(p.Rules, p.c.Request, status/100 == 3, name, value)
		if fault != nil {
			return page, fault
		}
		header[name] = []string{encoded}
	}
	if encoded := firstValue(header, "Location"); status/100 == 3 && encoded != location {
		page = []byte(strings.NewReplacer(
			location, encoded,
			html.EscapeString(location), html.EscapeString(encoded),
			asInPage(location), asInPage(encoded),
		).Replace(string(page)))
	}
	return page, nil
}

var escapedNonASCII = regexp.MustCompile(`%[89a-f][0-9a-f]`)

// asInPage spells a Location as http.Redirect does in its page, where only HTML is escaped.
func asInPage(location string) string {
	return html.EscapeString(escapedNonASCII.ReplaceAllStringFunc(location, func(escape string) string {
		text, _ := url.PathUnescape(escape)
		return text
	}))
}
