package gateway

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/opaqueid/opaqueid"
	"github.com/opaqueid/opaqueid/internal/translate"
	"github.com/opaqueid/opaqueid/rules"
)

var linkTarget = regexp.MustCompile(`<[^>]*>`)

// translateLinks makes the URLs in headers public. Unlike the middleware, the gateway knows every route, and
// so can encode an ID that the exchange has not met.
func (x *exchange) translateLinks(res *http.Response) {
	for _, name := range [...]string{"Location", "Content-Location", "Link"} {
		values := res.Header[name]
		if values == nil {
			continue
		}
		// A header that a rule names is the middleware's to encode.
		encode := x.g.idMode == opaqueid.Enforce && !x.route.rules.Bypass &&
			!slices.ContainsFunc(x.route.rules.Headers, func(h rules.NamedHeader) bool { return h.Name == name })
		var encoded, changed bool
		public := func(link string) string {
			out, routed := x.publicLink(link, res.Request.URL, encode)
			encoded, changed = encoded || routed, changed || out != link
			return out
		}
		for i, value := range values {
			if name == "Link" {
				values[i] = linkTarget.ReplaceAllStringFunc(value, func(link string) string { return "<" + public(link[1:len(link)-1]) + ">" })
			} else {
				values[i] = public(value)
			}
		}
		if encoded {
			x.late[name] = values
			delete(res.Header, name)
		}
		if changed && name == "Location" && res.StatusCode/100 == 3 { // whose page repeats it
			_ = res.Body.Close()
			res.Body = http.NoBody
			res.Header.Del("Content-Encoding")
			res.Header.Set("Content-Length", "0")
		}
	}
}

// publicLink takes the upstream's address off a URL. If encode is set and the URL is that of a route, it also
// encodes its IDs, and reports so.
func (x *exchange) publicLink(link string, requested *url.URL, encode bool) (_ string, encoded bool) {
	g := x.g
	u, err := url.Parse(link)
	if err != nil || u.Opaque != "" {
		return link, false
	}
	switch {
	case u.Host == "":
		u = requested.ResolveReference(u)
		u.Scheme, u.Host = "", ""
	case x.isPublicHost(u.Host):
	case strings.EqualFold(u.Host, g.upstream.url.Host):
		u.Scheme, u.Host, u.User = "", "", nil
	default:
		return link, false
	}
	if rest, ok := strings.CutPrefix(u.Path, g.upstream.url.Path+"/"); ok && g.upstream.url.Path != "" {
		u.Path, u.RawPath = x.route.Base+"/"+rest, ""
	}
	if strings.HasPrefix(u.Path, "//") { // which would name another host
		return link, false
	}
	var routes []*route
	if encode && strings.HasPrefix(u.Path, "/") {
		routes = g.router.find(u.Path[1:])
	}
	if len(routes) == 0 {
		return u.String(), false
	}
	target := routes[max(slices.IndexFunc(routes, func(r *route) bool { return r.Method == http.MethodGet }), 0)].rules
	if !target.Bypass {
		g.encodeURL(u, target)
	}
	return u.String(), true
}

func (x *exchange) isPublicHost(host string) bool {
	r := x.c.Request
	return strings.EqualFold(host, r.Host) || strings.EqualFold(host, r.Header.Get("X-Forwarded-Host")) ||
		slices.ContainsFunc(x.g.config.Signing.PublicURLs, func(public string) bool {
			u, err := url.Parse(public)
			return err == nil && strings.EqualFold(host, u.Host)
		})
}

func (g *Gateway) encodeURL(u *url.URL, target *rules.Route) {
	texts := strings.Split(u.Path[1:], "/")
	for i, s := range target.Segments[:min(len(texts), len(target.Segments))] {
		if text := texts[i]; s.Param != "" && len(text) > len(s.Before)+len(s.After) {
			texts[i] = s.Before + g.encodeIDs(s.State, text[len(s.Before):len(text)-len(s.After)]) + s.After
		}
	}
	u.Path, u.RawPath = "/"+strings.Join(texts, "/"), ""

	pairs := strings.Split(u.RawQuery, "&")
	for i, pair := range pairs {
		rawName, rawValue, _ := strings.Cut(pair, "=")
		name, _ := url.QueryUnescape(rawName)
		value, _ := url.QueryUnescape(rawValue)
		state := target.Query
		for part := range strings.FieldsFuncSeq(strings.ReplaceAll(name, "__", "."), func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
			state = state.Member(rules.AppendFolded(nil, []byte(part)))
		}
		if encoded := g.encodeIDs(state, value); encoded != value {
			pairs[i] = rawName + "=" + url.QueryEscape(encoded)
		}
	}
	u.RawQuery = strings.Join(pairs, "&")
}

// encodeIDs encodes one internal ID, or a list of them, if the field holds IDs.
func (g *Gateway) encodeIDs(field *rules.State, text string) string {
	if field.Kind == nil {
		return text
	}
	elements := strings.Split(text, ",")
	for i, element := range elements {
		if id, ok := translate.ParseID(element); ok {
			elements[i], _ = g.guard.Encode(field.Kind.Prefix, id) // better a broken link than a leak
		}
	}
	return strings.Join(elements, ",")
}
