package bench

import (
	"crypto/aes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/codec"
)

// Enough different IDs that the branch predictor cannot learn them.
const codecSampleSize = 1 << 14

// eachCodec runs a benchmark for each codec on each shape of internal ID.
func eachCodec(b *testing.B, run func(b *testing.B, c codec.Codec, ids []int64)) {
	encrypted, err := codec.NewEncrypted([]byte("a master key for benchmarks, 32 bytes or more"), "id")
	require.NoError(b, err)
	sqids, err := codec.NewSqids(codec.SqidsConfig{})
	require.NoError(b, err)
	padded, err := codec.NewSqids(codec.SqidsConfig{MinLength: 16})
	require.NoError(b, err)

	for _, shape := range []struct {
		name string
		draw func(*rand.Rand) int64
	}{
		{"serial", func(r *rand.Rand) int64 { return 1 + r.Int64N(10_000_000) }},
		{"snowflake", func(r *rand.Rand) int64 { return 1<<60 + r.Int64N(1<<61) }},
		{"mixed", func(r *rand.Rand) int64 { return max(1, r.Int64()>>r.IntN(63)) }},
	} {
		r, ids := rand.New(rand.NewPCG(1, 2)), make([]int64, codecSampleSize)
		for i := range ids {
			ids[i] = shape.draw(r)
		}
		b.Run("ids="+shape.name+"/codec=encrypted", func(b *testing.B) { run(b, encrypted, ids) })
		b.Run("ids="+shape.name+"/codec=sqids", func(b *testing.B) { run(b, sqids, ids) })
		b.Run("ids="+shape.name+"/codec=sqids-min16", func(b *testing.B) { run(b, padded, ids) })
	}
}

// BenchmarkCodecBlock is the floor under the encrypted codec: one AES-256 call on independent blocks.
func BenchmarkCodecBlock(b *testing.B) {
	block, err := aes.NewCipher(make([]byte, 32))
	require.NoError(b, err)
	in, out := make([]byte, aes.BlockSize), make([]byte, aes.BlockSize)
	b.Run("encrypt", func(b *testing.B) {
		for b.Loop() {
			block.Encrypt(out, in)
		}
	})
	b.Run("decrypt", func(b *testing.B) {
		for b.Loop() {
			block.Decrypt(out, in)
		}
	})
}

func BenchmarkCodecEncode(b *testing.B) {
	eachCodec(b, func(b *testing.B, c codec.Codec, ids []int64) {
		b.ReportAllocs()
		room := make([]byte, 0, 64)
		for i := 0; b.Loop(); i++ {
			if _, err := c.Append(room, ids[i%codecSampleSize]); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkCodecDecode(b *testing.B) {
	eachCodec(b, func(b *testing.B, c codec.Codec, ids []int64) {
		b.ReportAllocs()
		texts := make([][]byte, len(ids))
		for i, id := range ids {
			var err error
			texts[i], err = c.Append(nil, id)
			require.NoError(b, err)
		}
		for i := 0; b.Loop(); i++ {
			if id, err := c.Decode(texts[i%codecSampleSize]); id != ids[i%codecSampleSize] {
				b.Fatal("wrong ID: ", err)
			}
		}
	})
}
