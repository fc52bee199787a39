package sign_test

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/yaronf/httpsign"

	"github.com/opaqueid/opaqueid/sign"
)

func TestInteroperationWithHTTPSign(t *testing.T) {
	secret := must(sign.ClientSecret(masterKey, "web"))
	ed, p256 := partnerKeys["acme"].(ed25519.PrivateKey), partnerKeys["globex"].(*ecdsa.PrivateKey)
	fields := httpsign.Headers("@method", "@authority", "@path", "@query", "content-type", "content-digest")
	config := func(keyID string) *httpsign.SignConfig {
		return httpsign.NewSignConfig().SetKeyID(keyID).SetNonce(rand.Text()).SetTag("orders")
	}
	ourServer := serve(t, guarded(must(sign.NewVerifier(sign.Config{Key: masterKey, PublicKey: lookUpPartner})), nil))

	for _, target := range []string{"/orders", "/a%20b?z=1&q=a+b%2F&z=0"} {
		for keyID, test := range map[string]struct {
			ours     *sign.Signer
			signer   *httpsign.Signer
			verifier *httpsign.Verifier
		}{
			"web": {web, must(httpsign.NewHMACSHA256Signer(secret, config("web"), fields)),
				must(httpsign.NewHMACSHA256Verifier(secret, nil, fields))},
			"acme": {must(sign.NewPartnerSigner("acme", ed)), must(httpsign.NewEd25519Signer(ed, config("acme"), fields)),
				must(httpsign.NewEd25519Verifier(ed.Public().(ed25519.PublicKey), nil, fields))},
			"globex": {must(sign.NewPartnerSigner("globex", p256)), must(httpsign.NewP256Signer(*p256, config("globex"), fields)),
				must(httpsign.NewP256Verifier(p256.PublicKey, nil, fields))},
		} {
			r := must(http.NewRequest("POST", ourServer.URL+target, strings.NewReader(`{"n":1}`)))
			r.Header.Set("Content-Type", "application/json")
			r.Header.Set("Content-Digest", must(httpsign.GenerateContentDigestHeader(&r.Body, []string{httpsign.DigestSha256, httpsign.DigestSha512})))
			input, signature, err := httpsign.SignRequest("theirs", *test.signer, r)
			assert.NoError(t, err)
			r.Header.Set("Signature-Input", input)
			r.Header.Set("Signature", signature)
			assert.Equal(t, keyID, answer(http.DefaultClient.Do(r)), target)

			theirServer := serve(t, func(w http.ResponseWriter, r *http.Request) {
				fmt.Fprint(w, httpsign.VerifyRequest("sig1", *test.verifier, r),
					httpsign.ValidateContentDigestHeader(r.Header.Values("Content-Digest"), &r.Body, []string{httpsign.DigestSha256}))
			})
			client := http.Client{Transport: must(sign.NewTransport(theirServer.URL, test.ours, nil))}
			assert.Equal(t, "<nil> <nil>", answer(client.Post(theirServer.URL+target, "application/json", strings.NewReader(`{"n":1}`))), keyID+target)
		}
	}
}
