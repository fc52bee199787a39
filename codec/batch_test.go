package codec_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/codec"
)

func TestBatchAgreesWithAppend(t *testing.T) {
	var codecs []*codec.Encrypted
	for _, size := range []int{1, 3, 15, 16, 63} {
		codecs = append(codecs, encrypted(t, master, strings.Repeat("a", size)))
	}
	random := rand.New(rand.NewPCG(1, 2))
	var batch codec.Batch
	var got, want []byte
	waiting := 0
	for range 5000 {
		if waiting > 0 && random.IntN(2) == 0 {
			got, waiting = batch.AppendNext(got), waiting-1
			continue
		}
		c, id := codecs[random.IntN(len(codecs))], 1+random.Int64N(math.MaxInt64)
		require.NoError(t, batch.Add(c, id))
		require.ErrorIs(t, batch.Add(c, 1-id), codec.ErrRange)
		want, _ = c.Append(want, id)
		waiting++
	}
	for range waiting {
		got = batch.AppendNext(got)
	}
	assert.Equal(t, string(want), string(got))
}

func ExampleBatch() {
	orders, _ := codec.NewEncrypted([]byte("a master key for examples, 32 bytes or more"), "ord")
	ids := []int64{7, 8}
	var batch codec.Batch
	for _, id := range ids {
		if err := batch.Add(orders, id); err != nil {
			panic(err)
		}
	}
	for range ids {
		id, _ := orders.Decode(batch.AppendNext(nil))
		fmt.Println(id)
	}
	// Output:
	// 7
	// 8
}
