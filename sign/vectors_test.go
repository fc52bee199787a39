package sign

import (
	"crypto/hmac"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/internal/testenv"
)

func TestSpecificationVectors(t *testing.T) {
	var file struct {
		Keys map[string]struct {
			Secret []byte `json:"secret_base64"`
			PEM    string `json:"public_pem"`
		}
		Vectors []struct {
			ID      string
			Message struct {
				Method, Target, Body string
				Headers              [][2]string
			}
			Input     string `json:"signature_input"`
			Signature string
			Base      string `json:"signature_base"`
			Valid     bool
		}
	}
	require.NoError(t, json.Unmarshal(testenv.Shared(t, "vectors/rfc9421.json"), &file))
	require.NotEmpty(t, file.Vectors)
	for _, vector := range file.Vectors {
		if vector.Message.Method == "" {
			continue // a response
		}
		t.Run(vector.ID, func(t *testing.T) {
			r := httptest.NewRequest(vector.Message.Method, vector.Message.Target, strings.NewReader(vector.Message.Body))
			for _, header := range vector.Message.Headers {
				r.Header.Add(header[0], header[1])
			}
			r.Host = r.Header.Get("Host")

			var in input
			require.Nil(t, in.parse(vector.Input))
			signature, refusal := parseSignature(nil, vector.Signature, in.label)
			require.Nil(t, refusal)
			base, refusal := appendBase(nil, r, targetOf(r), in.covered(), in.params)
			require.Nil(t, refusal)
			if vector.Base != "" {
				assert.Equal(t, vector.Base, string(base))
			}

			key := file.Keys[in.keyID]
			if key.Secret != nil {
				assert.Equal(t, vector.Valid, hmac.Equal(newMACKey(key.Secret).appendSum(nil, base), signature))
			} else {
				block, _ := pem.Decode([]byte(key.PEM))
				public, err := x509.ParsePKIXPublicKey(block.Bytes)
				require.NoError(t, err)
				assert.Equal(t, vector.Valid, verifyPublic(public, base, signature))
			}
			assert.NotNil(t, in.checkProfile(), "no vector has a nonce")

			if text := r.Header.Get(headerDigest); text != "" {
				var digest Digest
				require.Nil(t, digest.parse(text))
				assert.NoError(t, digest.CheckBytes([]byte(vector.Message.Body)))
			}
		})
	}
}

func TestClientSecretVector(t *testing.T) {
	var file struct {
		Key    Secret `json:"key_hex"`
		Client struct {
			KeyID string `json:"key_id"`
			Hex   string
		} `json:"client_secret"`
	}
	data, err := os.ReadFile("../codec/testdata/opaqueid.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &file))
	secret, err := ClientSecret(file.Key, file.Client.KeyID)
	require.NoError(t, err)
	assert.Equal(t, file.Client.Hex, hex.EncodeToString(secret))
}
