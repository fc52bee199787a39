package middleware

import (
	"net/http"
	"strings"
	"unicode"
)

// A label is what a Content-Type says that a body is.
type label uint8

const (
	labelNone label = iota
	labelOther
	labelJSON
	labelForm
	labelMultipart
	labelEvents
	labelScript
	// labelUnreadable is a format that Gin binds or renders and that we do not translate.
	labelUnreadable
)

// inMemory reports whether a request's body with this label is always read whole.
func (l label) inMemory() bool { return l == labelJSON || l == labelForm }

// firstValue is Header.Get for a name in canonical form.
func firstValue(header http.Header, name string) string {
	if values := header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// mediaType is more forgiving than mime.ParseMediaType, because Gin is.
func mediaType(header http.Header) string {
	text := strings.TrimSpace(firstValue(header, "Content-Type"))
	if i := strings.IndexFunc(text, func(r rune) bool { return r == ';' || r == ',' || unicode.IsSpace(r) }); i >= 0 {
		text = text[:i]
	}
	return strings.ToLower(text)
}

func labelOf(header http.Header) label {
	if firstValue(header, "Content-Type") == "application/json; charset=utf-8" {
		return labelJSON // as Gin writes it
	}
	media := mediaType(header)
	family, format, _ := strings.Cut(media, "/")
	switch family {
	case "":
		return labelNone
	case "multipart":
		return labelMultipart
	}
	switch strings.TrimPrefix(format, "x-") {
	case "json", "ndjson", "jsonl", "jsonlines", "json-seq":
		return labelJSON
	case "www-form-urlencoded":
		return labelForm
	case "event-stream":
		return labelEvents
	case "javascript":
		return labelScript
	case "xml", "yaml", "toml", "msgpack", "vnd.msgpack", "protobuf", "bson":
		return labelUnreadable
	}
	if strings.HasSuffix(format, "+json") {
		return labelJSON
	}
	return labelOther
}

// contentEncoding returns "" for none, and "gzip" for both of its names.
func contentEncoding(header http.Header) string {
	switch encoding := strings.ToLower(strings.Join(header["Content-Encoding"], ",")); encoding {
	case "identity":
		return ""
	case "x-gzip":
		return "gzip"
	default:
		return encoding
	}
}
