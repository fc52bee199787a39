package middleware

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/opaqueid/opaqueid/internal/translate"
)

// decide settles, at the first bytes, how the body is read.
func (w *writer) decide(first []byte) {
	const gzipMagic = 0x1f
	w.decided = true
	p, header := w.p, w.Header()
	encoding := contentEncoding(header)
	// gin-contrib/gzip sets the header whether it runs before us or after, and whether it compresses or not.
	packed := encoding == "gzip" && first[0] == gzipMagic
	unreadable := encoding != "" && encoding != "gzip" && encoding != w.outerEncoding
	if packed || unreadable {
		first = nil
	}
	var refusal *refusal
	w.stream, refusal = p.chooseStream(w.Status(), header, first)
	switch {
	case refusal != nil:
		w.fail(refusal)
	case w.stream == nil:
		if p.record != nil && !p.route.Body.Ignored {
			p.record.Uninspected(translate.Out, describe(header))
		}
	case unreadable:
		cause := fmt.Errorf("a body in the encoding %q cannot be read; mount the middleware that compresses before opaqueid", encoding)
		w.fail(withheld("unsupported_encoding", cause, routeOption("Bypass", p.route)))
	case packed:
		w.inflate = newInflater()
	}
}

// take translates bytes from the handlers. Its error is the connection's.
func (w *writer) take(data []byte) error {
	w.p.holdMinted()
	if w.inflate != nil {
		return w.unpack(data)
	}
	return w.translate(data)
}

// unpack translates what gzip bytes hold; nil ends them.
func (w *writer) unpack(data []byte) error {
	for plain, err := range w.inflate.feed(data) {
		if err != nil {
			w.fail(withheld("unsupported_encoding", fmt.Errorf("the body is not whole gzip: %w", err), routeOption("Bypass", w.p.route)))
			break
		}
		if err := w.translate(plain); err != nil || w.failure != nil {
			return err
		}
	}
	return nil
}

func (w *writer) translate(data []byte) error {
	for len(data) > 0 && w.failure == nil {
		n := min(len(data), piece)
		var fault *translate.Fault
		if w.out, fault = w.stream.Write(w.out, data[:n]); fault != nil {
			w.fail(faultRefusal(fault, translate.Out, w.p.route))
		} else if w.committed || w.shadow || len(w.out) > heldResponse {
			if err := w.send(false); err != nil {
				return err
			}
		}
		data = data[n:]
	}
	return nil
}

// send passes on the headers and the held bytes.
func (w *writer) send(whole bool) (err error) {
	w.commit(whole)
	out := w.out
	w.out = w.out[:0]
	switch {
	case w.shadow || w.failure != nil:
	case w.inflate != nil:
		if w.deflate == nil {
			w.deflate = newDeflater(w.ResponseWriter)
		}
		_, err = w.deflate.Write(out)
	case len(out) > 0:
		_, err = w.ResponseWriter.Write(out)
	}
	return err
}

// commit translates the headers and sends them. If whole, the held bytes are all of the body.
func (w *writer) commit(whole bool) {
	if w.committed {
		return
	}
	header, status := w.Header(), w.Status()
	if w.shadow {
		header = header.Clone()
	}
	var fault *translate.Fault
	if w.lingers() { // what the handlers left has been translated
		maps.DeleteFunc(w.finalHeader, func(name string, values []string) bool { return !slices.Equal(header[name], values) })
		maps.DeleteFunc(header, func(name string, _ []string) bool { return w.finalHeader[name] != nil })
	}
	w.out, fault = w.p.encodeHeaders(status, header, w.out)
	if maps.Copy(header, w.finalHeader); fault != nil {
		w.fail(faultRefusal(fault, translate.Out, w.p.route))
		return
	}
	if header["Content-Length"] != nil && (w.stream != nil || w.mayYetTranslate()) {
		if delete(header, "Content-Length"); whole && w.inflate == nil {
			header.Set("Content-Length", strconv.Itoa(len(w.out)))
		}
	}
	w.committed, w.p.first.known.SkipEncoded = true, true
	// Middleware before ours may still change the headers when it sees the first bytes.
	if w.size == 0 {
		w.ResponseWriter.WriteHeaderNow()
	}
}

// mayYetTranslate reports whether a body that has not begun could change its length.
func (w *writer) mayYetTranslate() bool {
	status := w.Status()
	if w.decided || w.size < 0 || w.p.c.Request.Method == http.MethodHead || status == http.StatusNotModified || isFile(w.Header()) {
		return false
	}
	return labelOf(w.Header()) != labelOther
}

// end finishes the response once the handlers have returned.
func (w *writer) end() {
	if w.inflate != nil && w.failure == nil {
		_ = w.unpack(nil)
	}
	if w.stream != nil {
		var fault *translate.Fault
		if w.out, fault = w.stream.End(w.out); fault != nil {
			w.fail(faultRefusal(fault, translate.Out, w.p.route))
		}
	}
	if w.deliver(true) == nil && w.failure == nil && w.deflate != nil {
		closeDeflater(w.deflate)
	}
}

// deliver sends what is held or, if that has failed in time, the refusal.
func (w *writer) deliver(whole bool) (err error) {
	if w.failure == nil {
		err = w.send(whole)
	}
	if w.failure != nil && !w.committed && !w.shadow {
		w.clearHeaders()
		w.p.c.Writer, w.committed, w.size = w.ResponseWriter, true, 0
		w.p.refuse(w.failure)
	}
	return err
}

// linger keeps the writer on if the handlers have written nothing, since middleware before ours may yet render
// their error or their result. Nobody will tell it of the end, so it holds nothing back.
func (w *writer) linger() bool {
	if w.shadow || w.Written() {
		return false
	}
	w.finalHeader, w.committed = w.Header().Clone(), false
	return true
}

func (w *writer) lingers() bool { return w.finalHeader != nil }

// fail gives up the response. Before the headers have gone, end answers with the refusal instead.
func (w *writer) fail(r *refusal) {
	w.stream, w.out, w.failure = nil, w.out[:0], r
	if w.shadow {
		w.p.raise(Reported, r)
	} else if w.committed {
		w.p.raise(Refused, r)
		breakConnection(w.ResponseWriter)
	}
}

// abandon drops the response of a handler that panicked, and leaves the answer to whoever recovers.
func (w *writer) abandon() {
	w.forget()
	switch {
	case w.shadow:
	case !w.committed:
		w.clearHeaders()
		w.size, w.decided, w.failure = -1, false, nil
		w.ResponseWriter.WriteHeader(http.StatusInternalServerError) // gzip would send a 200 as the panic passes
	default:
		w.failure = &refusal{}
		breakConnection(w.ResponseWriter)
	}
}

// clearHeaders removes those that describe the dropped body, or may hold its IDs.
func (w *writer) clearHeaders() {
	header := w.Header()
	for _, name := range [...]string{"Content-Type", "Content-Length", "Content-Disposition", "Content-Location", "Location", "Etag", "Last-Modified"} {
		delete(header, name)
	}
	for _, named := range w.p.route.Headers {
		delete(header, named.Name)
	}
	if w.outerEncoding == "" {
		delete(header, "Content-Encoding")
	}
}
