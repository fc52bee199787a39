package middleware

import (
	"io"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/opaqueid/opaqueid/internal/translate"
	"github.com/opaqueid/opaqueid/sign"
)

// verify checks the signature, and reports whether the request may go on.
func (p *pass) verify(mode, idMode Mode) bool {
	r := p.c.Request
	if mode == Off || p.route.Unsigned || p.x.verified {
		return true
	}
	if isPreflight(r) {
		// A route for any method would take this for a request. It gets no body and can send none.
		if mode == Enforce {
			p.c.Writer = preflightWriter{p.c.Writer}
		}
		return true
	}
	verified, err := p.Verifier.Verify(r)
	if err != nil {
		return p.judge(mode, signatureRefusal(err, p.route))
	}
	if verified.Digest.Required() {
		if refusal := p.checkBody(verified.Digest, idMode); refusal != nil {
			return p.judge(mode, refusal)
		}
	}
	p.x.verified, p.x.signer = true, verified.Identity
	if verified.ReadKey {
		p.ReadOld(translate.ReadKey, "header:Signature")
	}
	return true
}

// checkBody reads the whole body, since a handler must not act on the start of one whose end is forged.
func (p *pass) checkBody(digest sign.Digest, idMode Mode) *refusal {
	b := p.sentBody()
	if r := p.c.Request; formConsumed(r) {
		// The bytes are gone, but most clients write a form just as Go does.
		if digest.CheckBytes([]byte(r.PostForm.Encode())) != nil {
			return bodyConsumed
		}
		return nil
	}
	limit := p.Limits.Upload
	if idMode == Enforce {
		limit = p.Limits.of(b.label)
	}
	if refusal := b.readAll(limit); refusal != nil {
		return refusal
	}
	var err error
	if b.spool.file == nil {
		err = digest.CheckBytes(b.spool.head)
	} else {
		hash := digest.New()
		if _, err := io.Copy(hash, b.spool.reader()); err != nil {
			return spoolFailed(err)
		}
		err = digest.Check(hash)
	}
	switch {
	case err == nil:
		return nil
	case b.spool.size < b.length:
		return bodyConsumed
	}
	return signatureRefusal(err, p.route)
}

func isPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.ContentLength == 0 &&
		r.Header.Get("Origin") != "" && r.Header.Get("Access-Control-Request-Method") != ""
}

// preflightWriter drops the body, which no browser reads.
type preflightWriter struct{ gin.ResponseWriter }

func (w preflightWriter) Write(p []byte) (int, error) {
	w.WriteHeaderNow()
	return len(p), nil
}

func (w preflightWriter) WriteString(s string) (int, error) { return w.Write([]byte(s)) }

func (w preflightWriter) WriteHeaderNow() {
	w.Header().Del("Content-Length")
	w.ResponseWriter.WriteHeaderNow()
}
