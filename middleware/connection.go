package middleware

import (
	"net/http"
	"reflect"
	"time"
)

type unwrapper interface{ Unwrap() http.ResponseWriter }

// inner returns the writer that w wraps, or nil. Most Gin middleware, gin-contrib/gzip among them, embeds
// the next writer but has no Unwrap.
func inner(w http.ResponseWriter) http.ResponseWriter {
	if ours, ok := w.(*writer); ok {
		return ours.ResponseWriter
	}
	if u, ok := w.(unwrapper); ok {
		return u.Unwrap()
	}
	if v := reflect.Indirect(reflect.ValueOf(w)); v.Kind() == reflect.Struct {
		if field := v.FieldByName("ResponseWriter"); field.IsValid() {
			next, _ := reflect.TypeAssert[http.ResponseWriter](field)
			return next
		}
	}
	return nil
}

// wraps reports whether what is written to w reaches target.
func wraps(w http.ResponseWriter, target *writer) bool {
	for ; w != nil; w = inner(w) {
		if ours, ok := w.(*writer); ok && ours == target {
			return true
		}
	}
	return false
}

// controllable returns the first writer from w on that http.ResponseController can set deadlines through.
func controllable(w http.ResponseWriter) http.ResponseWriter {
	for {
		_, unwraps := w.(unwrapper)
		_, hasDeadline := w.(interface{ SetWriteDeadline(time.Time) error })
		next := inner(w)
		if unwraps || hasDeadline || next == nil {
			return w
		}
		w = next
	}
}

// breakConnection makes sure that the client sees an error, not a response that merely ends early. A panic
// would not do, since Gin's Recovery swallows it. A deadline in the past fails all further writes in HTTP/1,
// and resets the stream in HTTP/2.
func breakConnection(w http.ResponseWriter) {
	for ; w != nil; w = inner(w) {
		if http.NewResponseController(w).SetWriteDeadline(time.Unix(1, 0)) == nil {
			return
		}
	}
}
