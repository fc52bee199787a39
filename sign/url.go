package sign

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// URLParam is the query parameter that SignURL adds.
const URLParam = "url_signature"

// SignURL returns the URL with a signature that lets whoever holds it send GET and HEAD requests
// for it, as subject and any number of times, until ttl has passed. It is for what cannot send
// headers: images, downloads, EventSource and WebSockets.
//
// Give the URL as clients will use it, with opaque IDs in place: either absolute, which binds it
// to its host, or beginning with "/". The path and the whole query are covered.
func (v *Verifier) SignURL(rawURL, subject string, ttl time.Duration) (string, error) {
	if err := checkSubject(subject); err != nil {
		return "", err
	}
	if ttl < time.Second {
		return "", fmt.Errorf("sign: a signed URL must last at least a second, not %v", ttl)
	}
	u, err := url.Parse(rawURL)
	if err != nil {
		return "", fmt.Errorf("sign: %w", err)
	}
	if u.Host == "" && (u.Scheme != "" || !strings.HasPrefix(u.Path, "/")) {
		return "", fmt.Errorf("sign: the URL %q must be absolute or begin with \"/\"", rawURL)
	}
	if u.Query().Has(URLParam) {
		return "", fmt.Errorf("sign: the URL already has the parameter %s", URLParam)
	}
	// Sign what a browser will send: it resolves dot segments and escapes some characters.
	u = u.ResolveReference(&url.URL{})
	if u.Host == "" && strings.HasPrefix(u.Path, "//") {
		return "", fmt.Errorf("sign: a browser would take the path of %q for a host", rawURL)
	}
	u.RawQuery, u.ForceQuery = escapeAsBrowser(u.RawQuery), false

	now := v.clock().Unix()
	t := ticket{issued: now, expires: now + int64(ttl/time.Second), subject: subject}
	token := v.keys.masters[0].urls.seal(t, targetOf(&http.Request{URL: u}).binding())
	if u.RawQuery != "" {
		u.RawQuery += "&"
	}
	u.RawQuery += URLParam + "=" + token
	return u.String(), nil
}

func escapeAsBrowser(query string) string {
	var escaped []byte
	for _, c := range []byte(query) {
		if c <= ' ' || c > '~' || strings.IndexByte(`"'<>`, c) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

// binding is what a signed URL's token is sealed to.
func (t target) binding() []byte { return []byte(t.authority + "\n" + t.path + "?" + t.query) }

// cutToken splits a query at the signature. Whatever follows it stays in the token and spoils it.
func cutToken(query string) (rest, token string, found bool) {
	if token, found = strings.CutPrefix(query, URLParam+"="); found {
		return "", token, true
	}
	return strings.Cut(query, "&"+URLParam+"=")
}

func (v *Verifier) verifyURL(r *http.Request, result *Verified) *Error {
	sent := targetOf(r)
	query, token, found := cutToken(sent.query)
	if !found {
		return refuse(CodeRequired, "This request needs a signature (RFC 9421). Sign it with `opaqueid curl`, the Go package sign or the npm package opaqueid; or let the route go without one: opaqueid.Unsigned(\"GET /path\"), or opaqueid.Unsigned(\"*\") for all routes.")
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return refuse(CodeURLInvalid, "A signed URL serves only GET and HEAD. Sign other requests in their headers.")
	}
	if err := result.Digest.expectEmpty(r); err != nil {
		return err
	}
	sent.query = query
	t, readKey, ok := v.openURL(sent, token)
	if !ok {
		return refuse(CodeURLInvalid, "The URL does not match its signature. Use it exactly as it was given, with nothing added.")
	}
	if t.expires < v.clock().Unix() {
		return refuse(CodeURLExpired, "The signed URL has expired. Ask for a new one.")
	}
	result.Identity, result.ReadKey = t.identity(URL, token), readKey
	return v.checkRevoked(r.Context(), &result.Identity)
}

func (v *Verifier) openURL(sent target, token string) (t ticket, readKey, ok bool) {
	if len(token) > maxKeyIDSize {
		return ticket{}, false, false
	}
	for _, public := range v.addresses {
		absolute := sent.at(public)
		for _, signed := range []target{{path: absolute.path, query: absolute.query}, absolute} {
			binding := signed.binding()
			for i, m := range v.keys.masters {
				if t, ok := m.urls.open(token, binding); ok {
					return t, i > 0, true
				}
			}
		}
	}
	return ticket{}, false, false
}
