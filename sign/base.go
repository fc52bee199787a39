package sign

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// An address is where a client believes the server to be.
type address struct {
	authority string // "" for the request's own Host
	prefix    string // the part of the path that a proxy removes
}

func parseAddress(public string) (address, error) {
	u, err := parseOrigin(public)
	if err != nil {
		return address{}, err
	}
	return address{authority: normalAuthority(u.Host), prefix: strings.TrimRight(u.EscapedPath(), "/")}, nil
}

func parseOrigin(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, fmt.Errorf("%q is not an address such as https://api.example.com or https://example.com:8443/api", text)
	}
	return u, nil
}

// normalAuthority drops either default port, since a server behind a proxy cannot know the scheme.
func normalAuthority(host string) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimSuffix(host, ":443"), ":80"))
}

// A target is a request's URL as it was sent: undecoded and unsorted.
type target struct {
	authority, path, query string
}

func targetOf(r *http.Request) target {
	uri := r.RequestURI
	if uri == "" {
		uri = r.URL.RequestURI()
	}
	if uri[0] != '/' {
		// A "://" further on is data: net/http routes "x:/a?://h/b" to /a.
		if scheme, rest, _ := strings.Cut(uri, "://"); rest != "" && !strings.ContainsAny(scheme, ":/?") {
			uri = rest[strings.IndexAny(rest+"/", "/?"):]
		}
	}
	path, query, _ := strings.Cut(uri, "?")
	return target{authority: normalAuthority(cmp.Or(r.Host, r.URL.Host)), path: cmp.Or(path, "/"), query: query}
}

// at returns the target as a client of the given address sent it.
func (t target) at(public address) target {
	if public.authority != "" {
		t.authority, t.path = public.authority, public.prefix+t.path
	}
	return t
}

// appendBase appends the signature base of RFC 9421, section 2.5.
func appendBase(dst []byte, r *http.Request, t target, components []string, params string) ([]byte, *Error) {
	for _, name := range components {
		switch name {
		case "@method":
			dst = append(append(dst, `"@method": `...), cmp.Or(r.Method, http.MethodGet)...)
		case "@authority":
			dst = append(append(dst, `"@authority": `...), t.authority...)
		case "@path":
			dst = append(append(dst, `"@path": `...), t.path...)
		case "@query":
			dst = append(append(dst, `"@query": ?`...), t.query...)
		default:
			value, ok := headerValue(r, name)
			if !ok {
				return dst, refuse(CodeHeaderMissing, "The signature covers the header %.64q, which did not arrive. Send it, or leave it out of the signature.", name)
			}
			dst = append(append(append(append(dst, '"'), name...), `": `...), value...)
		}
		dst = append(dst, '\n')
	}
	return append(append(dst, `"@signature-params": `...), params...), nil
}

func headerValue(r *http.Request, name string) (string, bool) {
	var lines []string
	switch name {
	case "content-type": // spelled out, as Values would allocate
		lines = r.Header[headerType]
	case "content-digest":
		lines = r.Header[headerDigest]
	case "host": // net/http moves it out of the headers
		return r.Host, true
	default:
		lines = r.Header.Values(name)
	}
	if len(lines) == 0 && name == "content-length" && r.ContentLength > 0 {
		return strconv.FormatInt(r.ContentLength, 10), true
	}
	return fieldValue(lines), len(lines) > 0
}
