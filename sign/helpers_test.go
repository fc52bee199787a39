package sign_test

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/sign"
)

var (
	masterKey = []byte("0123456789abcdef0123456789abcdef")
	otherKey  = []byte("fedcba9876543210fedcba9876543210")
	epoch     = time.Unix(1_800_000_000, 0)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newVerifier returns a Verifier that started an hour before epoch, and the time on its clock.
func newVerifier(config sign.Config) (*sign.Verifier, *time.Time) {
	now := epoch.Add(-time.Hour)
	if config.Key == nil {
		config.Key = masterKey
	}
	config.Clock = func() time.Time { return now }
	verifier := must(sign.NewVerifier(config))
	now = epoch
	return verifier, &now
}

func clientSigner(master []byte, name string) *sign.Signer {
	return must(sign.NewSigner(name, must(sign.ClientSecret(master, name))))
}

var web = clientSigner(masterKey, "web")

func signedAt(signer *sign.Signer, created time.Time, r *http.Request) *http.Request {
	return must(r, signer.SignAt(r, created, rand.Text()))
}

func signedGet(signer *sign.Signer) *http.Request {
	return signedAt(signer, epoch, httptest.NewRequest("GET", "/", nil))
}

func post(body string) *http.Request {
	r := httptest.NewRequest("POST", "/orders?a=1", strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	return r
}

// signByHand signs a given base as the client "web", without the package's help.
func signByHand(r *http.Request, input, base string) *http.Request {
	mac := hmac.New(sha256.New, must(sign.ClientSecret(masterKey, "web")))
	mac.Write([]byte(base))
	label, _, _ := strings.Cut(input, "=")
	r.Header.Set("Signature-Input", input)
	r.Header.Set("Signature", label+"=:"+base64.StdEncoding.EncodeToString(mac.Sum(nil))+":")
	return r
}

// verifyWhole does what a middleware does.
func verifyWhole(verifier *sign.Verifier, r *http.Request) (sign.Verified, error) {
	verified, err := verifier.Verify(r)
	if err != nil || !verified.Digest.Required() {
		return verified, err
	}
	hash := verified.Digest.New()
	if _, err := io.Copy(hash, r.Body); err != nil {
		return verified, err
	}
	return verified, verified.Digest.Check(hash)
}

func accepted(t *testing.T, verifier *sign.Verifier, r *http.Request) sign.Verified {
	t.Helper()
	verified, err := verifyWhole(verifier, r)
	require.NoError(t, err)
	return verified
}

func refused(t *testing.T, verifier *sign.Verifier, r *http.Request, code string) sign.Error {
	t.Helper()
	_, err := verifyWhole(verifier, r)
	var refusal *sign.Error
	require.ErrorAs(t, err, &refusal)
	require.Equal(t, code, refusal.Code, refusal.Detail)
	return *refusal
}

// guarded refuses as the middleware does, and otherwise calls next or answers with the signer.
func guarded(verifier *sign.Verifier, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		verified, err := verifyWhole(verifier, r)
		switch refusal, ok := errors.AsType[*sign.Error](err); {
		case ok:
			w.Header().Set(sign.HeaderCode, refusal.Code)
			if !refusal.ServerTime.IsZero() {
				w.Header().Set(sign.HeaderServerTime, strconv.FormatInt(refusal.ServerTime.Unix(), 10))
			}
			w.WriteHeader(refusal.Status)
			fmt.Fprint(w, refusal.Code)
		case err != nil:
			http.Error(w, err.Error(), http.StatusBadRequest)
		case next != nil:
			next(w, r)
		default:
			fmt.Fprint(w, verified.Signer)
		}
	}
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// answer returns the body of the response: the signer, or the code of the refusal.
func answer(response *http.Response, err error) string {
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body)))
}
