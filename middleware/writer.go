package middleware

import (
	"bufio"
	"compress/gzip"
	"errors"
	"net"
	"net/http"
	"unsafe"

	"github.com/gin-gonic/gin"
)

const (
	// A response is held back up to this size, so that a failure can still be answered with a 500.
	heldResponse = 1 << 20
	// After that it is translated and sent in pieces of this size.
	piece = 32 << 10
	// keptBuffer is the most memory that a buffer takes to the next request.
	keptBuffer = 2 * heldResponse
)

var errWithheld = errors.New("opaqueid: the response was withheld; the log has the cause")

// A writer stands between the handlers and the client, and encodes what passes. In Report mode it sends
// what it is given, and translates a copy only to see what would happen.
type writer struct {
	gin.ResponseWriter
	p      *pass
	shadow bool
	// outerEncoding was set by middleware before ours, which compresses after we have translated.
	outerEncoding string

	size      int // bytes taken from the handlers; -1 until they write
	decided   bool
	stream    stream // nil if the body passes untouched
	committed bool   // the headers have gone
	failure   *refusal

	// finalHeader is the header as the handlers left it, if the writer stays on after them.
	finalHeader http.Header

	out     []byte
	inflate *inflater
	deflate *gzip.Writer
}

func (w *writer) start(p *pass, mode Mode) {
	w.ResponseWriter, w.p, w.shadow, w.size = p.c.Writer, p, mode == Report, -1
	w.outerEncoding, w.committed = contentEncoding(w.Header()), w.ResponseWriter.Written()
}

// forget drops whatever the handlers have written.
func (w *writer) forget() {
	if w.inflate != nil {
		w.inflate.stop()
	}
	w.stream, w.inflate, w.deflate, w.out = nil, nil, nil, w.out[:0]
}

func (w *writer) release() {
	w.forget()
	if cap(w.out) > keptBuffer {
		w.out = nil
	}
	*w = writer{out: w.out}
}

func (w *writer) Write(data []byte) (int, error) {
	if len(data) == 0 {
		// gzip writes nothing as a panic passes it, and that must not send a 200.
		if w.size = max(w.size, 0); w.shadow || w.p.c.Request.Method == http.MethodHead {
			w.commit(false)
		}
		return 0, nil
	}
	w.size = max(w.size, 0) + len(data)
	if !w.decided {
		w.decide(data)
	}
	var err error
	if w.stream != nil {
		err = w.take(data)
	} else if w.failure == nil {
		w.commit(false)
	}
	if w.lingers() && err == nil {
		err = w.deliver(false)
	}
	switch {
	case w.shadow || w.stream == nil && w.failure == nil:
		return w.ResponseWriter.Write(data)
	case w.failure != nil:
		return 0, errWithheld
	case err != nil:
		return 0, err
	}
	return len(data), nil
}

func (w *writer) WriteString(text string) (int, error) {
	return w.Write(unsafe.Slice(unsafe.StringData(text), len(text))) // Write neither changes nor keeps it
}

func (w *writer) WriteHeader(status int) {
	switch {
	case !w.Written() || w.shadow:
		w.ResponseWriter.WriteHeader(status)
	case status >= http.StatusInternalServerError && w.stream != nil && (w.committed || w.inflate != nil || w.stream.Unfinished()):
		// Recovery, mounted after us, has caught a panic in the middle of the body.
		w.abandon()
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w *writer) WriteHeaderNow() {
	if w.size <= 0 {
		w.size = 0
		w.commit(false)
	}
}

func (w *writer) Written() bool { return w.size >= 0 || w.ResponseWriter.Written() }

func (w *writer) Size() int { return max(w.size, w.ResponseWriter.Size()) }

func (w *writer) Flush() {
	w.size = max(w.size, 0)
	if w.failure == nil && w.send(false) == nil && w.deflate != nil {
		_ = w.deflate.Flush()
	}
	if w.failure == nil || w.shadow {
		w.ResponseWriter.Flush()
	}
}

func (w *writer) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	if len(w.out) > 0 {
		w.Flush()
	}
	conn, rw, err := w.ResponseWriter.Hijack()
	if err == nil && w.p.record != nil {
		w.p.record.Upgraded()
	}
	return conn, rw, err
}

// Unwrap serves http.ResponseController, even where the next writer would not.
func (w *writer) Unwrap() http.ResponseWriter { return controllable(w.ResponseWriter) }
