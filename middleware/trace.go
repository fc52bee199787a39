package middleware

import (
	"github.com/opaqueid/opaqueid/sign"
	"github.com/opaqueid/opaqueid/traceid"
)

const exposedHeaders = traceid.Header + ", " + sign.HeaderCode + ", " + sign.HeaderServerTime + ", Retry-After"

func (p *pass) beginTrace() {
	x, r, header := p.x, p.c.Request, p.c.Writer.Header()
	x.trace = traceid.New()
	joined := p.ActiveSpan != nil && x.trace.Join(p.ActiveSpan(x.Context, x.trace.ID()))
	if !joined && p.Proxies.Sent(r) {
		x.trace.Continue(r.Header["Traceparent"])
	}
	x.idHeader[0] = x.trace.ID()
	header[traceid.Header] = x.idHeader[:]
	if len(r.Header["Origin"]) > 0 {
		header.Add("Access-Control-Expose-Headers", exposedHeaders)
	}
}
