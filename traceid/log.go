package traceid

import (
	"context"
	"log/slog"
)

// NewLogHandler returns a handler that adds trace_id to each record whose context has a Trace, and
// w3c_trace_id where that differs. lookup returns a context's Trace, or nil.
func NewLogHandler(next slog.Handler, lookup func(context.Context) *Trace) slog.Handler {
	return &logHandler{Handler: next, lookup: lookup}
}

type logHandler struct {
	slog.Handler
	lookup func(context.Context) *Trace

	// regroup, set once a group is open, rebuilds the handler with attributes outside all groups.
	regroup func([]slog.Attr) slog.Handler
}

func (h *logHandler) Handle(ctx context.Context, record slog.Record) error {
	trace := h.lookup(ctx)
	if trace == nil {
		return h.Handler.Handle(ctx, record)
	}
	var attrs []slog.Attr
	if !hasAttr(record, "trace_id") {
		attrs = append(attrs, slog.String("trace_id", trace.ID()))
	}
	if w3c, continued := trace.W3C(); continued {
		attrs = append(attrs, slog.String("w3c_trace_id", w3c))
	}
	if h.regroup != nil {
		return h.regroup(attrs).Handle(ctx, record)
	}
	record = record.Clone()
	record.AddAttrs(attrs...)
	return h.Handler.Handle(ctx, record)
}

func hasAttr(record slog.Record, key string) (found bool) {
	record.Attrs(func(a slog.Attr) bool {
		found = a.Key == key
		return !found
	})
	return found
}

func (h *logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	next := &logHandler{Handler: h.Handler.WithAttrs(attrs), lookup: h.lookup}
	if h.regroup != nil {
		next.regroup = func(top []slog.Attr) slog.Handler { return h.regroup(top).WithAttrs(attrs) }
	}
	return next
}

func (h *logHandler) WithGroup(name string) slog.Handler {
	outer := h.regroup
	if outer == nil {
		outer = h.Handler.WithAttrs
	}
	return &logHandler{
		Handler: h.Handler.WithGroup(name), lookup: h.lookup,
		regroup: func(top []slog.Attr) slog.Handler { return outer(top).WithGroup(name) },
	}
}
