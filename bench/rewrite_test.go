package bench

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/codec"
)

func BenchmarkRewriteOut(b *testing.B) {
	eachPayload(b, func(b *testing.B, payload []byte) {
		guard := newGuard(b)
		compareRewriters(b, payload, true, func(src []byte) ([]byte, error) { return guard.EncodeJSON("", src) })
	})
}

func BenchmarkRewriteIn(b *testing.B) {
	eachPayload(b, func(b *testing.B, payload []byte) {
		guard := newGuard(b)
		public, err := guard.EncodeJSON("", payload)
		require.NoError(b, err)
		compareRewriters(b, public, false, func(src []byte) ([]byte, error) { return guard.DecodeJSON("", src) })
	})
}

// compareRewriters first checks that all three give the same JSON. Each returns a new slice.
func compareRewriters(b *testing.B, src []byte, encode bool, ours func([]byte) ([]byte, error)) {
	c, err := codec.NewEncrypted(guardKey, "id")
	require.NoError(b, err)
	splice := &splicer{codec: c}
	want, err := ours(src)
	require.NoError(b, err)
	for _, r := range []struct {
		name    string
		rewrite func([]byte) ([]byte, error)
	}{
		{"opaqueid", ours},
		{"jsontext", func(src []byte) ([]byte, error) { return splice.rewrite(src, encode) }},
		{"sonic", func(src []byte) ([]byte, error) { return walkTree(c, src, encode) }},
	} {
		b.Run(r.name, func(b *testing.B) {
			got, err := r.rewrite(src)
			require.NoError(b, err)
			require.JSONEq(b, string(want), string(got))
			b.SetBytes(int64(len(src)))
			b.ReportAllocs()
			for b.Loop() {
				_, _ = r.rewrite(src)
			}
		})
	}
}
