package opaqueid

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"time"

	"github.com/opaqueid/opaqueid/internal/masterkey"
	"github.com/opaqueid/opaqueid/middleware"
	"github.com/opaqueid/opaqueid/sign"
	"github.com/opaqueid/opaqueid/store"
	"github.com/opaqueid/opaqueid/throttle"
)

// Unsigned names routes that need no signature; "*" is all of them. Their IDs are still translated.
func Unsigned(routes ...string) Option {
	return func(s *settings) { s.rules.Unsigned = append(s.rules.Unsigned, routes...) }
}

// SigningKey gives signatures a master key of their own, so that it can rotate without changing any ID.
func SigningKey(key []byte) Option {
	return func(s *settings) { s.signing.Key = s.checkKey("SigningKey", key) }
}

// Nonces sets where used signatures are remembered. The default reaches one process, so a fleet needs a shared
// store such as Redis, which then holds the throttle's budgets too.
func Nonces(nonces store.Nonces) Option {
	return func(s *settings) {
		if s.signing.Nonces = nonces; nonces == nil {
			s.report("Nonces", errors.New("the store is nil"))
		}
	}
}

// Signing sets the rest of how signatures are checked: the window, the public address behind a proxy, partners'
// public keys and revocation. A field that is left empty keeps what an earlier option gave.
func Signing(config sign.Config) Option {
	return func(s *settings) {
		merged := reflect.ValueOf(&s.signing).Elem()
		for field, value := range reflect.ValueOf(config).Fields() {
			if !value.IsZero() {
				merged.FieldByIndex(field.Index).Set(value)
			}
		}
	}
}

// Throttle tunes the budget of bad IDs that each signer has, and can add a rate limit.
func Throttle(config throttle.Config) Option {
	return func(s *settings) { s.throttle = new(config) }
}

// Unthrottled turns the throttle off, for an API whose one signer passes on the IDs of many people.
func Unthrottled() Option { return func(s *settings) { s.throttle = nil } }

// Signer returns who signed the request: a client's or partner's name, or the subject of a short-lived key or
// signed URL. It is "" if nobody did. ctx is the *gin.Context, the request's context, or one derived from either.
func Signer(ctx context.Context) string { return middleware.Signer(ctx).Signer }

// SignerKind tells which of those [Signer] returns, since a user could pick a client's name.
func SignerKind(ctx context.Context) sign.KeyKind { return middleware.Signer(ctx).Kind }

// IssueKey returns a short-lived signing key for a browser or app whose user has logged in. Send it as JSON.
func (g *Guard) IssueKey(subject string) (sign.Key, error) {
	return g.config.Verifier.IssueKey(subject)
}

// SignURL returns a URL that serves GET and HEAD as subject until ttl has passed, for what cannot send headers.
// Give it with its opaque IDs in place.
func (g *Guard) SignURL(url, subject string, ttl time.Duration) (string, error) {
	return g.config.Verifier.SignURL(url, subject, ttl)
}

func (s *settings) verifier(key []byte, host host) (verifier *sign.Verifier, keyPrint string) {
	config := s.signing
	if config.Key == nil {
		config.Key = key
	}
	config.ReadKeys = slices.Concat(config.ReadKeys, s.codecs.readKeys)
	if config.Nonces == nil && host.orchestrator != "" && !slices.Contains(s.rules.Unsigned, "*") {
		s.report("Nonces", fmt.Errorf("under %s a request could be replayed to another replica; choose a shared store such as "+
			"redisstore's or, for a single process, Nonces(store.NewMemoryNonces(store.MemoryConfig{}))", host.orchestrator))
	}
	verifier, err := sign.NewVerifier(config)
	s.report("Signing", err)
	digest, _ := masterkey.Derive(slices.Concat(key, config.Key), "print", "", 32) // key alone is long enough
	return verifier, string(digest)
}

func (s *settings) newThrottle() *throttle.Throttle {
	if s.throttle == nil {
		return nil
	}
	config := *s.throttle
	if config.Shared == nil {
		config.Shared, _ = s.signing.Nonces.(throttle.Shared)
	}
	if logger := s.pipeline.Logger; config.OnError == nil {
		config.OnError = func(ctx context.Context, err error) {
			cmp.Or(logger, slog.Default()).WarnContext(ctx, "opaqueid: the shared throttle failed", "cause", err)
		}
	}
	t, err := throttle.New(config)
	s.report("Throttle", err)
	return t
}
