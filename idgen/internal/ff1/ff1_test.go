package ff1

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The nine samples that NIST publishes for SP 800-38G.
func TestNISTSamples(t *testing.T) {
	key, err := hex.DecodeString("2B7E151628AED2A6ABF7158809CF4F3CEF4359D8D580AA4F7F036D6F04FC6A94")
	require.NoError(t, err)
	inputs := []struct {
		radix        int
		tweak, plain string
	}{{10, "", "0123456789"}, {10, "9876543210", "0123456789"}, {36, "7777pqrs777", "0123456789abcdefghi"}}
	for keySize, outputs := range map[int][]string{
		16: {"2433477484", "6124200773", "a9tv40mll9kdu509eum"},
		24: {"2830668132", "2496655549", "xbj3kv35jrawxv32ysr"},
		32: {"6657667009", "1001623463", "xs8a0azh2avyalyzuwd"},
	} {
		for i, in := range inputs {
			c, err := New(key[:keySize], in.radix)
			require.NoError(t, err)
			got, err := c.Encrypt([]byte(in.tweak), in.plain)
			require.NoError(t, err)
			assert.Equal(t, outputs[i], got)
			got, err = c.Decrypt([]byte(in.tweak), outputs[i])
			require.NoError(t, err)
			assert.Equal(t, in.plain, got)
		}
	}
}

func TestEveryLengthRoundTrips(t *testing.T) {
	c, err := New(make([]byte, 32), 10)
	require.NoError(t, err)
	for length := 6; length <= 32; length++ {
		for _, plain := range []string{strings.Repeat("9", length), fmt.Sprintf("%0*d", length, length)} {
			sealed, err := c.Encrypt([]byte("20270102"), plain)
			require.NoError(t, err)
			require.Len(t, sealed, length)
			opened, err := c.Decrypt([]byte("20270102"), sealed)
			require.NoError(t, err)
			require.Equal(t, plain, opened)
		}
	}
}

func TestRefusals(t *testing.T) {
	c, err := New(make([]byte, 32), 10)
	require.NoError(t, err)
	for input, cause := range map[string]string{
		"12345": "too short", "": "digits", "12a456": "digits", "+12345": "digits", strings.Repeat("1", 33): "too long",
	} {
		_, err := c.Encrypt(nil, input)
		assert.ErrorContains(t, err, cause, input)
	}
}
