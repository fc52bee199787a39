package middleware

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/gin-gonic/gin"

	"github.com/opaqueid/opaqueid/sign"
	"github.com/opaqueid/opaqueid/traceid"
)

// An exchange is the part of a request's state that its context carries, and that may outlive it. It is
// also that context, and holds the request that has it, so that all three are one allocation.
type exchange struct {
	context.Context
	request  http.Request
	config   *Config
	trace    traceid.Trace
	idHeader [1]string

	verified, allowed bool
	signer            sign.Identity

	// owner is the request's Gin context until it ends. first may be read only by the owner.
	owner atomic.Pointer[gin.Context]
	first *pass

	mu        sync.Mutex
	minted    []int64
	mintCount int
	hasMinted atomic.Bool
}

type exchangeKey struct{}

func (x *exchange) Value(key any) any {
	if key == (exchangeKey{}) {
		return x
	}
	return x.Context.Value(key)
}

// exchangeOf takes a *gin.Context, a request's context, or one derived from either.
func exchangeOf(ctx context.Context) *exchange {
	if ctx == nil {
		return nil
	}
	if x, ok := ctx.Value(exchangeKey{}).(*exchange); ok {
		return x
	}
	if c, ok := ctx.Value(gin.ContextKey).(*gin.Context); ok && c.Request != nil {
		x, _ := c.Request.Context().Value(exchangeKey{}).(*exchange)
		return x
	}
	return nil
}

// enter joins the request's exchange, or begins it. It reports whether this very pass has been made already.
func (p *pass) enter() (repeated bool) {
	c := p.c
	// An exchange with another owner is that of a request which made this one in process.
	if x, ok := c.Request.Context().Value(exchangeKey{}).(*exchange); ok && x.owner.Load() == c {
		p.x, p.first = x, x.first
		if p.first.Config == p.Config && p.first.route == p.route && (!p.first.encodes || wraps(c.Writer, &p.first.writer)) {
			return true
		}
		p.first.holdMinted()
	} else {
		x = &exchange{Context: c.Request.Context(), config: p.Config, first: p}
		x.owner.Store(c)
		x.request = *c.Request.WithContext(x)
		p.x, p.first, c.Request = x, p, &x.request
		p.beginTrace()
	}
	if p.Audit != nil {
		p.record = p.Audit.Begin(p.route)
	}
	return false
}

func (x *exchange) end() {
	x.owner.Store(nil)
	x.first = nil
}

// holdMinted makes the IDs minted so far known to the translators. Their kind is a guess, which is harmless
// since minted IDs of different kinds never overlap.
func (p *pass) holdMinted() {
	x := p.x
	if !x.hasMinted.Load() {
		return
	}
	kind := p.route.Body.Member([]byte("id")).Kind
	if kind == nil {
		kind = p.Rules.Kinds()[0]
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, id := range x.minted {
		p.first.known.Hold(id, kind)
	}
	x.minted = x.minted[:0]
	x.hasMinted.Store(false)
}

// NewID mints an ID with the generator of the Pipeline that ctx came through.
func NewID(ctx context.Context) (int64, error) {
	x := exchangeOf(ctx)
	if x == nil {
		return 0, errors.New("opaqueid: this context has not come through the middleware; outside a request, use Guard.NewID")
	}
	return x.config.NewID(ctx)
}

// Minted tells the request that ctx belongs to, if any, of a new ID, so that it is found in a Location
// header or an error message.
func Minted(ctx context.Context, id int64) {
	const most = 1 << 16 // a WebSocket's request may mint for days
	x := exchangeOf(ctx)
	if x == nil || x.owner.Load() == nil {
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.mintCount++; x.mintCount <= most {
		x.minted = append(x.minted, id)
		x.hasMinted.Store(true)
	}
}

// Trace returns the trace of the request that ctx belongs to, or nil.
func Trace(ctx context.Context) *traceid.Trace {
	if x := exchangeOf(ctx); x != nil {
		return &x.trace
	}
	return nil
}

// Signer returns who signed the request that ctx belongs to; the zero Identity if nobody did.
func Signer(ctx context.Context) sign.Identity {
	if x := exchangeOf(ctx); x != nil {
		return x.signer
	}
	return sign.Identity{}
}
