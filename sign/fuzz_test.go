package sign

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/dunglas/httpsfv"
	"github.com/stretchr/testify/require"
)

// onlyMember parses text with the library, and returns nil unless it has exactly one member.
func onlyMember(text string) (label string, _ httpsfv.Member) {
	dictionary, err := httpsfv.UnmarshalDictionary([]string{text})
	if err != nil || len(dictionary.Names()) != 1 {
		return "", nil
	}
	label = dictionary.Names()[0]
	member, _ := dictionary.Get(label)
	return label, member
}

// asInput returns what the library read, if that is inside the profile's grammar.
func asInput(label string, member httpsfv.Member) (in input, ok bool) {
	list, ok := member.(httpsfv.InnerList)
	if !ok || len(list.Items) > maxComponents {
		return in, false
	}
	for _, item := range list.Items {
		name, ok := item.Value.(string)
		if !ok || len(item.Params.Names()) > 0 || in.covers(name) {
			return in, false
		}
		in.components[in.count] = name
		in.count++
	}
	integers := map[string]*int64{"created": &in.created, "expires": &in.expires}
	texts := map[string]*string{"keyid": &in.keyID, "nonce": &in.nonce, "alg": &in.alg, "tag": new(string)}
	for _, name := range list.Params.Names() {
		value, _ := list.Params.Get(name)
		if n, _ := value.(int64); n > 0 && integers[name] != nil {
			*integers[name] = n
		} else if text, _ := value.(string); text != "" && texts[name] != nil {
			*texts[name] = text
		} else {
			return in, false
		}
	}
	params, err := httpsfv.Marshal(httpsfv.List{list})
	in.label, in.params = label, params
	return in, err == nil && len(label)+len(params) < maxHeaderSize
}

func FuzzSignatureInput(f *testing.F) {
	f.Add(`sig1=("@method" "@authority" "@path" "@query" "content-digest");created=1798869600;keyid="web";nonce="0123456789abcdef"`)
	f.Add(`*a.b=(  "x"   "y\" \\" ); tag="a  b";  expires=999999999999999;alg="ed25519"`)
	f.Add(`a=("x";req y);created=01;keyid=web, a=()`)
	f.Add(`a=();created=1;created=2.5`)
	f.Fuzz(func(t *testing.T, text string) {
		text = trimBlanks(text)
		want, inProfile := asInput(onlyMember(text))
		var got input
		if got.parse(text) == nil {
			require.True(t, inProfile, "accepted what the library does not")
			require.Equal(t, want, got)
		}
		if inProfile {
			var canonical input
			require.Nil(t, canonical.parse(want.label+"="+want.params))
			require.Equal(t, want, canonical)
		}
	})
}

// padded completes each byte sequence, as the library insists on what RFC 8941 only advises.
func padded(text string) string {
	parts := strings.Split(text, ":")
	for i := 1; i < len(parts); i += 2 {
		parts[i] += "==="[:-len(parts[i])&3]
	}
	return strings.Join(parts, ":")
}

func FuzzSignatureAndDigest(f *testing.F) {
	f.Add("sha-256=:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=:")
	f.Add("md5=:AAAA:\t, sha-256=:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU:")
	f.Add("sig1=:AA\n==:;a, ")
	f.Fuzz(func(t *testing.T, text string) {
		text = trimBlanks(text)
		label, member := onlyMember(padded(text))
		item, _ := member.(httpsfv.Item)
		want, isBytes := item.Value.([]byte)
		ourLabel, _, _ := strings.Cut(text, "=")
		if got, err := parseSignature(nil, text, ourLabel); err == nil && ourLabel != "" {
			require.True(t, isBytes, "accepted what the library does not")
			require.Equal(t, label, ourLabel)
			require.Equal(t, string(want), string(got))
		}

		var digest Digest
		if digest.parse(text) == nil {
			dictionary, err := httpsfv.UnmarshalDictionary([]string{padded(text)})
			require.NoError(t, err)
			member, _ := dictionary.Get(map[int]string{32: "sha-256", 64: "sha-512"}[digest.size])
			require.Equal(t, member.(httpsfv.Item).Value, digest.sum[:digest.size])
		}
	})
}

// FuzzTarget checks that the path and query under the signature are those that net/http routes by.
func FuzzTarget(f *testing.F) {
	for _, uri := range []string{"/a%2Fb?c=://d/e", "http://u@h:1?a=/b", "x:/a?://h/b", "x:a://h/b", "//h/a", "http:///a#b", "*"} {
		f.Add(uri)
	}
	f.Fuzz(func(t *testing.T, uri string) {
		routed, err := url.ParseRequestURI(uri)
		if err != nil {
			return
		}
		signed := targetOf(&http.Request{RequestURI: uri, URL: routed})
		if signed.path[0] != '/' {
			return // no client signs such a path
		}
		path, err := url.PathUnescape(signed.path)
		require.NoError(t, err)
		require.Empty(t, routed.Opaque)
		require.Equal(t, cmp.Or(routed.Path, "/"), path)
		require.Equal(t, routed.RawQuery, signed.query)
	})
}

func FuzzVerify(f *testing.F) {
	const params = `s=("@method" "@authority" "@path" "@query");created=1;nonce="0123456789abcdef";keyid=`
	signature := "s=:" + strings.Repeat("A", 43) + "=:"
	f.Add("/?url_signature=AAAA", "", "")
	f.Add("http://example.com", params+`"web"`, signature)
	f.Add("*", params+`"issued.AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"`, signature)
	verifier, err := NewVerifier(Config{Key: make([]byte, 32), Window: 1 << 62})
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, uri, input, signature string) {
		r := httptest.NewRequest("GET", "/", nil)
		if r.RequestURI = uri; input != "" {
			r.Header.Set(headerInput, input)
			r.Header.Set(headerSignature, signature)
		}
		_, err := verifier.Verify(r)
		var refusal *Error
		require.ErrorAs(t, err, &refusal)
		require.False(t, slices.ContainsFunc([]byte(refusal.Error()), func(c byte) bool { return c < ' ' }), "unfit for a log line")

		in := new(attempt)
		if in.parse(trimBlanks(input)) == nil {
			require.Nil(t, verifier.keys.slot(in.keyID).Load(), "a forger's keyid was kept")
		}
	})
}
