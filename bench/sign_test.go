package bench

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/require"
	"github.com/yaronf/httpsign"

	"github.com/opaqueid/opaqueid/internal/testenv"
	"github.com/opaqueid/opaqueid/sign"
)

var signedSizes = map[string]int{"100B": 100, "1MB": 1 << 20}

// BenchmarkSignGo builds and signs a POST, with its digest.
func BenchmarkSignGo(b *testing.B) {
	secret, err := sign.ClientSecret(guardKey, "web")
	require.NoError(b, err)
	fields := httpsign.Headers("@method", "@authority", "@path", "@query", "content-type", "content-digest")
	for name, size := range signedSizes {
		post := call{"POST", "/orders?page=2", gin.MIMEJSON, bytes.Repeat([]byte("a"), size)}
		run := func(b *testing.B, sign func(*http.Request) error) {
			b.ReportAllocs()
			for b.Loop() {
				if err := sign(post.request(b, "https://api.example.com", nil)); err != nil {
					b.Fatal(err)
				}
			}
		}
		b.Run(name+"/opaqueid", func(b *testing.B) { run(b, newSigner(b).Sign) })
		b.Run(name+"/httpsign", func(b *testing.B) {
			config := httpsign.NewSignConfig().SetKeyID("web")
			signer, err := httpsign.NewHMACSHA256Signer(secret, config, fields)
			require.NoError(b, err)
			run(b, func(r *http.Request) error {
				digest, err := httpsign.GenerateContentDigestHeader(&r.Body, []string{httpsign.DigestSha256})
				if err != nil {
					return err
				}
				r.Header.Set("Content-Digest", digest)
				config.SetNonce(rand.Text())
				input, signature, err := httpsign.SignRequest("sig1", *signer, r)
				r.Header.Set("Signature-Input", input)
				r.Header.Set("Signature", signature)
				return err
			})
		})
	}
}

// BenchmarkSignJS does the same in Node.js, which keeps the time.
func BenchmarkSignJS(b *testing.B) {
	node := testenv.NodeWith(b, "client")
	for name, size := range signedSizes {
		for _, who := range []string{"opaqueid", "http-message-signatures"} {
			b.Run(name+"/"+who, func(b *testing.B) {
				var nanoseconds float64
				for b.Loop() {
					output, err := exec.Command(node, "client.mjs", who, fmt.Sprint(size), fmt.Sprint(min(2000, (64<<20)/size))).CombinedOutput()
					require.NoError(b, err, "%s", output)
					nanoseconds, err = strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
					require.NoError(b, err)
				}
				b.ReportMetric(nanoseconds, "ns/op")
			})
		}
	}
}
