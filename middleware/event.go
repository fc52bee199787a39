package middleware

import (
	"cmp"
	"log/slog"
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"

	"github.com/opaqueid/opaqueid/internal/translate"
)

// An Event is a refusal, one that Report mode held back, or the use of something old. It holds no value from
// the request but Field, whose names a client can choose.
type Event struct {
	Outcome Outcome
	// Code is the refusal's code or, for Accepted, read_key_used, read_codec_used or former_kind_used.
	Code string
	// Route is the method and the router's pattern; "" for a request that has no route.
	Route string
	// Field is in the syntax of rules; "" if the event is about no one field.
	Field string
	// Signer is who signed the request; "" if nobody did, or the signature failed.
	Signer string
}

// Outcome is what became of the request that an Event is about.
type Outcome string

// The outcomes.
const (
	Refused  Outcome = "refused"
	Reported Outcome = "reported" // it would have been refused
	Accepted Outcome = "accepted" // it used a key, codec or kind that is read but no longer written
)

// mostEvents bounds the work that one request can cause in hooks and logs.
const mostEvents = 16

// raise tells the hooks, the log and the audit, once for each code and field of a request.
func (p *pass) raise(outcome Outcome, r *refusal) {
	event := Event{Outcome: outcome, Code: r.Code, Route: p.route.Name, Field: r.Field, Signer: p.x.signer.Signer}
	if outcome != Refused && (len(p.raised) == mostEvents || slices.Contains(p.raised, event)) {
		return
	}
	p.raised = append(p.raised, event)
	for _, hook := range p.Hooks {
		hook(p.x, event)
	}
	if p.record != nil && outcome != Accepted {
		p.record.Refused(r.Code, r.Field, r.allow)
	}

	// A client's mistakes are not the server's to log, unless someone is developing it.
	level := slog.LevelDebug
	if outcome == Refused && r.Status >= http.StatusInternalServerError {
		level = slog.LevelError
	} else if gin.IsDebugging() && outcome != Accepted {
		level = slog.LevelWarn
	}
	logger := cmp.Or(p.Logger, slog.Default())
	if !logger.Enabled(p.x, level) {
		return
	}
	attrs := []slog.Attr{
		slog.String("code", r.Code), slog.String("route", event.Route), slog.String("field", event.Field),
		slog.String("signer", event.Signer), slog.String("trace_id", p.x.trace.ID()), slog.String("allow_with", r.allow),
	}
	if r.cause != nil {
		attrs = append(attrs, slog.String("cause", r.cause.Error()))
	}
	attrs = slices.DeleteFunc(attrs, func(a slog.Attr) bool { return a.Value.String() == "" })
	logger.LogAttrs(p.x, level, "opaqueid: "+string(outcome), attrs...)
}

// Tolerated implements translate.Listener.
func (p *pass) Tolerated(t *translate.Translator, f *translate.Fault) {
	p.raise(Reported, faultRefusal(f, t.Direction, p.route))
}

// ReadOld implements translate.Listener.
func (p *pass) ReadOld(reason translate.OldReason, field string) {
	p.raise(Accepted, &refusal{Refusal: Refusal{Code: string(reason), Field: field}})
}
