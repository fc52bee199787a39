package codec_test

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/codec"
)

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

func sqids(t testing.TB, config codec.SqidsConfig) *codec.Sqids {
	t.Helper()
	c, err := codec.NewSqids(config)
	require.NoError(t, err)
	return c
}

// anyID gives IDs of every magnitude.
func anyID(r *rand.Rand) int64 { return max(1, r.Int64()>>r.IntN(63)) }

func assertSpells(t *testing.T, c codec.Codec, id int64, want string) {
	t.Helper()
	text, err := c.Append([]byte("kept "), id)
	require.NoError(t, err)
	require.Equal(t, "kept "+want, string(text), "encoding %d", id)
	back, err := c.Decode([]byte(want))
	require.NoError(t, err, want)
	require.Equal(t, id, back)
}

func TestSqidsFormatIsPinned(t *testing.T) {
	for _, c := range []struct {
		config codec.SqidsConfig
		id     int64
		text   string
	}{
		{codec.SqidsConfig{}, 1, "Uk"},
		{codec.SqidsConfig{}, math.MaxInt64, "AqkYhRmbHpEX"},
		{codec.SqidsConfig{}, 4572721, "JExTR"},
		{codec.SqidsConfig{Blocklist: []string{}}, 4572721, "aho1e"},
		{codec.SqidsConfig{Blocklist: []string{"aruo"}}, 100000, "QyG4"},
		{codec.SqidsConfig{Blocklist: []string{"86U"}}, 100, "sec"},
		{codec.SqidsConfig{Blocklist: []string{"vFo"}}, 1000000, "gMvFo"},
		{codec.SqidsConfig{MinLength: 70}, 42, "JgaEBgznCpUZo3KkhGrFLYOtbiv14ydMSAmWfD7HQIwcVx9lqjTeasR2P5NX80u6JOuLlY"},
		{codec.SqidsConfig{Alphabet: "0123456789"}, 42, "302"},
		{codec.SqidsConfig{Alphabet: "abc"}, math.MaxInt64, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"},
	} {
		assertSpells(t, sqids(t, c.config), c.id, c.text)
	}
	list := strings.Join(codec.DefaultSqidsBlocklist(), "\n") + "\n"
	assert.Equal(t, "053de66a93ec3f149f0b773a659201522f3f017fb3c9238e3ac1bbfdac0e2e35", fmt.Sprintf("%x", sha256.Sum256([]byte(list))))
}

func TestSqidsRefusesWhatItWouldNotWrite(t *testing.T) {
	plain, padded := sqids(t, codec.SqidsConfig{}), sqids(t, codec.SqidsConfig{MinLength: 70})
	for why, text := range map[string]string{
		"empty":            "",
		"one character":    "0",
		"zero":             "bM",
		"three numbers":    "86Rf07",
		"blocked":          "aho1e",
		"not the alphabet": "U*",
		"a space":          "Uk ",
		"padded":           "UkLWZg9DAJ",
		"2^63":             "pXFNc5r689z6",
		"2^64+1":           "G1E7OKpb62dZ",
		"over-long":        strings.Repeat("Uk", 5000),
	} {
		_, err := plain.Decode([]byte(text))
		assert.ErrorIs(t, err, codec.ErrInvalid, why)
	}
	text, err := padded.Append(nil, 1)
	require.NoError(t, err)
	for _, other := range []string{"Uk", string(text[:69]), string(text[:69]) + "_"} {
		_, err := padded.Decode([]byte(other))
		assert.ErrorIs(t, err, codec.ErrInvalid, other)
	}
}

func TestSqidsAcceptsOneTextForEachID(t *testing.T) {
	const alphabet = "0123"
	c := sqids(t, codec.SqidsConfig{Alphabet: alphabet, MinLength: 3, Blocklist: []string{"012", "3210"}})
	spellings := map[int64]int{}
	var visit func(text string)
	visit = func(text string) {
		if id, err := c.Decode([]byte(text)); err == nil {
			spellings[id]++
		}
		for i := 0; i < len(alphabet) && len(text) < 7; i++ {
			visit(text + alphabet[i:i+1])
		}
	}
	visit("")
	want := map[int64]int{}
	for id := int64(1); id < 3*3*3*3*3*3; id++ {
		want[id] = 1
	}
	assert.Equal(t, want, spellings)
}

func TestSqidsNeverWritesZero(t *testing.T) {
	for _, alphabet := range []string{"012", "0123456789", ""} {
		c := sqids(t, codec.SqidsConfig{Alphabet: alphabet})
		for id := int64(1); id < 200; id++ {
			text, err := c.Append(nil, id)
			require.NoError(t, err)
			require.GreaterOrEqual(t, len(text), 2)
		}
	}
}

func TestSqidsFailsWithoutTouchingDst(t *testing.T) {
	c := sqids(t, codec.SqidsConfig{Alphabet: "abc", MinLength: 3, Blocklist: []string{"aab", "aac", "bba", "bbc", "cca", "ccb"}})
	for id, want := range map[int64]string{0: codec.ErrRange.Error(), -1: codec.ErrRange.Error(), 1: "blocklist"} {
		out, err := c.Append([]byte("kept"), id)
		assert.ErrorContains(t, err, want)
		assert.Equal(t, "kept", string(out))
	}
}

func TestSqidsGivesEveryReasonAgainstAConfig(t *testing.T) {
	for _, c := range []struct {
		config codec.SqidsConfig
		want   []string
	}{
		{codec.SqidsConfig{Alphabet: "aa", MinLength: 256}, []string{`repeats "a"`, "at least 3", "from 0 to 255"}},
		{codec.SqidsConfig{MinLength: -1}, []string{"from 0 to 255"}},
		{codec.SqidsConfig{Alphabet: "abc\"<é\r"}, []string{`"\"<é\r"`}},
		{codec.SqidsConfig{Alphabet: "abc-7"}, []string{"negative integer"}},
		{codec.SqidsConfig{Alphabet: "b.a"}, []string{`".."`}},
	} {
		_, err := codec.NewSqids(c.config)
		for _, want := range c.want {
			assert.ErrorContains(t, err, want)
		}
	}
	sqids(t, codec.SqidsConfig{Alphabet: letters + "-_~"})
}

func TestSqidsAllocatesNothing(t *testing.T) {
	r, room := rand.New(rand.NewPCG(1, 2)), make([]byte, 0, 255)
	for _, minLength := range []int{0, 255} {
		c := sqids(t, codec.SqidsConfig{MinLength: minLength})
		assert.Zero(t, testing.AllocsPerRun(200, func() {
			text, _ := c.Append(room, anyID(r))
			if _, err := c.Decode(text); err != nil {
				t.Fatal(err)
			}
		}))
	}
}

func FuzzSqidsHasOneSpelling(f *testing.F) {
	codecs := []*codec.Sqids{
		sqids(f, codec.SqidsConfig{}),
		sqids(f, codec.SqidsConfig{MinLength: 10}),
		sqids(f, codec.SqidsConfig{Alphabet: "abc", Blocklist: []string{"abb", "aaaa"}}),
		sqids(f, codec.SqidsConfig{Alphabet: "0123456789", MinLength: 5, Blocklist: []string{"1234"}}),
		sqids(f, codec.SqidsConfig{Alphabet: letters + "-._~", MinLength: 255}),
	}
	for _, seed := range []string{"Uk", "bM", "aho1e", "86Rf07", "UkLWZg9DAJ", "abca", "12345", "pXFNc5r689z6"} {
		f.Add([]byte(seed), int64(4572721), uint8(1))
	}
	f.Fuzz(func(t *testing.T, text []byte, id int64, at uint8) {
		for _, c := range codecs {
			// Splicing the input into a valid text reaches the near misses that random bytes do not.
			valid, err := c.Append(nil, id)
			if err == nil {
				back, err := c.Decode(valid)
				require.NoError(t, err)
				require.Equal(t, id, back)
			}
			cut := min(int(at), len(valid))
			spliced := string(valid[:cut]) + string(text) + string(valid[min(cut+len(text), len(valid)):])
			for _, candidate := range []string{string(text), spliced} {
				got, err := c.Decode([]byte(candidate))
				if err != nil {
					require.ErrorIs(t, err, codec.ErrInvalid)
					continue
				}
				again, err := c.Append(nil, got)
				require.NoError(t, err)
				require.Equal(t, candidate, string(again))
			}
		}
	})
}

func ExampleSqids() {
	c, err := codec.NewSqids(codec.SqidsConfig{MinLength: 10})
	if err != nil {
		panic(err)
	}
	text, _ := c.Append(nil, 1)
	id, _ := c.Decode(text)
	fmt.Println(string(text), id)
	// Output: UkLWZg9DAJ 1
}
