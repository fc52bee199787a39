package middleware

import (
	"errors"
	"net/http"
	"time"

	"github.com/opaqueid/opaqueid/throttle"
)

// allow runs after decoding, so that each guess is judged after all the misses that came before it.
func (p *pass) allow() *refusal {
	if account := p.account(); account != "" && !p.x.allowed {
		p.x.allowed = true
		return throttleRefusal(p.Throttle.Allow(p.x, account))
	}
	return nil
}

// chargeBadID returns the refusal that takes the place of the usual one once the budget is spent.
func (p *pass) chargeBadID(guess string) *refusal {
	if account := p.account(); account != "" {
		return throttleRefusal(p.Throttle.BadID(p.x, account, guess))
	}
	return nil
}

// account returns whose budget the request draws on; "" if that cannot be told. Behind a proxy that we do not
// know of, all clients have one address, and one of them could lock out the rest.
func (p *pass) account() string {
	switch {
	case p.Throttle == nil:
		return ""
	case p.x.verified:
		return p.x.signer.Account
	case !p.ProxiesDeclared:
		return ""
	}
	addr := p.Proxies.Client(p.c.Request)
	network, err := addr.Prefix(min(addr.BitLen(), 64)) // one IPv6 subscriber has a whole /64
	if !addr.IsValid() || err != nil || p.Proxies.Contains(addr) {
		return ""
	}
	return "address:" + network.String()
}

func throttleRefusal(err error) *refusal {
	e, ok := errors.AsType[*throttle.Error](err)
	if !ok {
		return nil
	}
	r := newRefusal(http.StatusTooManyRequests, e.Code, e.Detail)
	r.retryAfter = int(e.RetryAfter / time.Second)
	return r
}
