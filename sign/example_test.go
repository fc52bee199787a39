package sign_test

import (
	"errors"
	"fmt"
	"log"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/opaqueid/opaqueid/sign"
)

func Example() {
	master := []byte("use the output of opaqueid keygen")
	verifier, err := sign.NewVerifier(sign.Config{Key: master})
	if err != nil {
		log.Fatal(err)
	}

	// The client holds only its own secret.
	secret, _ := sign.ClientSecret(master, "billing")
	signer, _ := sign.NewSigner("billing", secret)
	const body = `{"quantity":2}`
	request := httptest.NewRequest("POST", "/orders", strings.NewReader(body))
	if err := signer.Sign(request); err != nil {
		log.Fatal(err)
	}

	verified, err := verifier.Verify(request)
	fmt.Println(verified.Signer, err, verified.Digest.CheckBytes([]byte(body)))

	_, err = verifier.Verify(request)
	if refusal, ok := errors.AsType[*sign.Error](err); ok {
		fmt.Println(refusal.Status, refusal.Code)
	}
	// Output:
	// billing <nil> <nil>
	// 401 signature_replayed
}

func ExampleVerifier_IssueKey() {
	verifier, _ := sign.NewVerifier(sign.Config{Key: []byte("use the output of opaqueid keygen")})
	key, _ := verifier.IssueKey("user 42") // at login; send it as JSON

	signer, _ := sign.NewSigner(key.ID, key.Secret)
	request := httptest.NewRequest("GET", "/orders", nil)
	_ = signer.Sign(request)

	verified, err := verifier.Verify(request)
	fmt.Println(verified.Kind, verified.Signer, err)
	// Output: issued user 42 <nil>
}

func ExampleVerifier_SignURL() {
	verifier, _ := sign.NewVerifier(sign.Config{Key: []byte("use the output of opaqueid keygen")})
	link, _ := verifier.SignURL("/invoices/latest.pdf?size=a4", "user 42", 10*time.Minute)

	verified, err := verifier.Verify(httptest.NewRequest("GET", link, nil))
	fmt.Println(verified.Kind, verified.Signer, err)
	// Output: url user 42 <nil>
}
