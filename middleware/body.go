package middleware

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/opaqueid/opaqueid/internal/translate"
)

// A body is a request's body, read ahead no further than a stage needs. However far that is, the handler
// can still read all of it.
type body struct {
	label  label
	length int64 // as declared; -1 if unknown
	spool  *spool
	source io.Reader
	err    error // io.EOF once source is used up
	limits *Limits

	sniffed, jsonLike bool
	replay            io.Reader
}

var bom = []byte("\ufeff")

func hasBody(r *http.Request) bool { return r.Body != nil && r.Body != http.NoBody }

// formConsumed reports whether earlier middleware has parsed the body as a form.
func formConsumed(r *http.Request) bool { return len(r.PostForm) > 0 || r.MultipartForm != nil }

// sentBody returns the body as the client sent it.
func (p *pass) sentBody() *body {
	if p.first.body == nil {
		p.first.body = p.takeBody()
	}
	return p.first.body
}

// takeBody puts a body in the place of the request's.
func (p *pass) takeBody() *body {
	r := p.c.Request
	b := p.newBody(r.Body, r.ContentLength)
	if kept, ok := p.keptBody(); ok {
		b.source, b.length = bytes.NewReader(kept), int64(len(kept))
	} else if r.Body == nil {
		b.err = io.EOF
	}
	r.Body = b
	return b
}

func (p *pass) newBody(source io.Reader, length int64) *body {
	anyValue := p.route.Body.Kind != nil // even a bare number is an ID here
	return &body{
		sniffed: anyValue, jsonLike: anyValue,
		label: labelOf(p.c.Request.Header), length: length, source: source,
		spool: p.newSpool(p.Limits.Body + 1), limits: &p.Limits,
	}
}

// keptBody returns the bytes that ShouldBindBodyWith has kept, if earlier middleware called it.
func (p *pass) keptBody() ([]byte, bool) {
	value, _ := p.c.Get(gin.BodyBytesKey)
	kept, ok := value.([]byte)
	return kept, ok
}

// replaceBody gives the handler a translated body.
func (p *pass) replaceBody(s *spool) {
	r := p.c.Request
	r.Body, r.GetBody, r.ContentLength, r.TransferEncoding = io.NopCloser(s.reader()), nil, s.size, nil
	r.Header["Content-Length"] = []string{strconv.FormatInt(s.size, 10)}
	delete(r.Header, "Content-Encoding")
	if _, ok := p.keptBody(); ok && s.file == nil {
		p.c.Set(gin.BodyBytesKey, s.head)
	}
}

func (b *body) Read(p []byte) (int, error) {
	if b.replay == nil {
		b.replay = b.spool.reader()
	}
	if n, err := b.replay.Read(p); n > 0 || err != io.EOF {
		return n, err
	}
	if b.err != nil {
		return 0, b.err
	}
	return b.source.Read(p)
}

// Close does nothing, since the server closes the body that it made.
func (b *body) Close() error { return nil }

// fill reads until n bytes are in memory, or there are no more.
func (b *body) fill(n int64) {
	for b.err == nil && b.spool.file == nil && b.spool.size < min(n, b.spool.memory) {
		b.err = b.spool.readHead(b.source, b.length)
	}
}

// startsLikeJSON reads as far as the first token.
func (b *body) startsLikeJSON() bool {
	if b.sniffed {
		return b.jsonLike
	}
	const enough = int64(len("null "))
	b.sniffed = true
	// A client that streams may wait for an answer to its first byte, so more is awaited only where it matters.
	if b.fill(1); b.spool.size == 0 || strings.IndexByte("\xef \t\r\nn{[", b.spool.head[0]) < 0 {
		return false
	}
	b.fill(int64(len(bom)) + enough)
	rest := bytes.TrimPrefix(b.spool.head, bom)
	for {
		rest = bytes.TrimLeft(rest, " \t\r\n")
		size := b.spool.size
		if int64(len(rest)) < enough {
			b.fill(size + 1)
		}
		if b.spool.size == size {
			// Space all the way to the limit could lead up to anything.
			b.jsonLike = translate.StartsLikeJSON(rest) || b.err == nil && int64(len(rest)) < enough
			return b.jsonLike
		}
		rest = b.spool.head[size-int64(len(rest)):]
	}
}

// readAll reads to the end, and refuses a body of more than limit bytes.
func (b *body) readAll(limit int64) *refusal {
	if b.length > limit {
		return tooLarge(limit)
	}
	if limit > b.limits.Body && !b.label.inMemory() && !b.startsLikeJSON() {
		b.spool.memory = min(b.spool.memory, uploadMemory)
	}
	b.fill(limit + 1)
	if b.err == nil && b.spool.size <= limit {
		_, b.err = io.CopyN(b.spool, b.source, limit+1-b.spool.size)
	}
	if b.spool.size > limit {
		return tooLarge(limit)
	}
	return b.failure()
}

// failure returns the refusal for an error met in reading, or nil.
func (b *body) failure() *refusal {
	if b.err == nil || errors.Is(b.err, io.EOF) {
		return nil
	}
	if b.spool.err != nil {
		return spoolFailed(b.spool.err)
	}
	if e, ok := errors.AsType[*http.MaxBytesError](b.err); ok {
		return tooLarge(e.Limit)
	}
	r := newRefusal(http.StatusBadRequest, "unreadable_body", "The body is cut short, or is not in the encoding that it declares.")
	r.cause = b.err
	return r
}
