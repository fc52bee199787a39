package bench

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yaronf/httpsign"

	"github.com/opaqueid/opaqueid/sign"
	"github.com/opaqueid/opaqueid/store"
)

// BenchmarkVerify gives both verifiers the same requests. Only opaqueid also claims the nonce.
// Neither hashes the body.
func BenchmarkVerify(b *testing.B) {
	master := []byte(rand.Text() + rand.Text())
	newVerifier := func(b *testing.B) *sign.Verifier {
		verifier, err := sign.NewVerifier(sign.Config{Key: master, Nonces: store.NewMemoryNonces(store.MemoryConfig{Capacity: 1 << 30})})
		require.NoError(b, err)
		return verifier
	}
	secret, err := sign.ClientSecret(master, "billing")
	require.NoError(b, err)
	named := sign.Key{ID: "billing", Secret: secret}
	issued, err := newVerifier(b).IssueKey("1543265701927041024")
	require.NoError(b, err)

	for _, test := range []struct {
		name, method, body string
		key                sign.Key
	}{
		{"get", "GET", "", named},
		{"post", "POST", `{"quantity":2}`, named},
		{"get_issued_key", "GET", "", issued},
	} {
		signer, err := sign.NewSigner(test.key.ID, test.key.Secret)
		require.NoError(b, err)
		fields := httpsign.Headers("@method", "@authority", "@path", "@query")
		requests := make([]*http.Request, 1024)
		for i := range requests {
			url := fmt.Sprintf("http://api.example.com/orders/ord_%s?page=%d", strings.ToLower(rand.Text()), i)
			if requests[i] = httptest.NewRequest(test.method, url, nil); test.body != "" {
				requests[i] = httptest.NewRequest(test.method, url, strings.NewReader(test.body))
				requests[i].Header.Set("Content-Type", "application/json")
			}
			requests[i].RequestURI = requests[i].URL.RequestURI()
		}
		// run signs each request anew, off the clock, before it is verified.
		run := func(b *testing.B, verify func(*http.Request) error) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if i%len(requests) == 0 {
					b.StopTimer()
					for _, r := range requests {
						require.NoError(b, signer.Sign(r))
					}
					b.StartTimer()
				}
				if err := verify(requests[i%len(requests)]); err != nil {
					b.Fatal(err)
				}
			}
		}
		b.Run(test.name+"/opaqueid", func(b *testing.B) {
			verifier := newVerifier(b)
			run(b, func(r *http.Request) error {
				_, err := verifier.Verify(r)
				return err
			})
		})
		b.Run(test.name+"/httpsign", func(b *testing.B) {
			verifier, err := httpsign.NewHMACSHA256Verifier(test.key.Secret, httpsign.NewVerifyConfig().SetVerifyCreated(true), fields)
			require.NoError(b, err)
			run(b, func(r *http.Request) error { return httpsign.VerifyRequest("sig1", *verifier, r) })
		})
	}
}
