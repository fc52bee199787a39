package codec_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/codec"
	"github.com/opaqueid/opaqueid/internal/testenv"
)

type sqidsVector struct {
	Alphabet  string
	MinLength int
	Blocklist json.RawMessage
	Numbers   []int64
	ID        string
	Stage     string
	Reason    string
}

func (v sqidsVector) config(t *testing.T) codec.SqidsConfig {
	config := codec.SqidsConfig{Alphabet: v.Alphabet, MinLength: v.MinLength}
	if string(v.Blocklist) != `"default"` {
		require.NoError(t, json.Unmarshal(v.Blocklist, &config.Blocklist))
	}
	return config
}

func TestSqidsMatchesTheSpecificationsVectors(t *testing.T) {
	var file struct{ Vectors, DecodeOnly, Errors []sqidsVector }
	require.NoError(t, json.Unmarshal(testenv.Shared(t, "vectors/sqids.json"), &file))

	matched := 0
	refused := file.DecodeOnly
	for _, v := range file.Vectors {
		if len(v.Numbers) != 1 || v.Numbers[0] == 0 {
			refused = append(refused, v)
			continue
		}
		assertSpells(t, sqids(t, v.config(t)), v.Numbers[0], v.ID)
		matched++
	}
	assert.GreaterOrEqual(t, matched, 15)
	for _, v := range refused {
		_, err := sqids(t, v.config(t)).Decode([]byte(v.ID))
		assert.ErrorIs(t, err, codec.ErrInvalid, v.ID)
	}
	require.NotEmpty(t, file.Errors)
	for _, v := range file.Errors {
		c, err := codec.NewSqids(v.config(t))
		if v.Stage == "encode" {
			require.NoError(t, err, v.Reason)
			_, err = c.Append(nil, v.Numbers[0])
		}
		assert.Error(t, err, v.Reason)
	}
}

type sqidsCase struct {
	codec.SqidsConfig
	IDs []string
}

// randomSqidsCase cuts its blocked words out of the IDs' own texts, since random words would never match.
func randomSqidsCase(t *testing.T, r *rand.Rand) sqidsCase {
	pool := []byte([]string{letters + "0123456789._~", letters + "-._~", "abcABC012"}[r.IntN(3)])
	r.Shuffle(len(pool), func(i, j int) { pool[i], pool[j] = pool[j], pool[i] })
	c := sqidsCase{SqidsConfig: codec.SqidsConfig{
		Alphabet:  string(pool[:3+r.IntN(len(pool)-2)]),
		MinLength: []int{0, r.IntN(16), r.IntN(256)}[r.IntN(3)],
	}}
	if strings.Contains(c.Alphabet, ".") {
		c.MinLength = max(c.MinLength, 3)
	}
	ownWords := r.IntN(4) > 0
	if ownWords {
		c.Blocklist = []string{}
	}
	unblocked := sqids(t, c.SqidsConfig)
	for range 40 {
		id := anyID(r)
		c.IDs = append(c.IDs, strconv.FormatInt(id, 10))
		if text, err := unblocked.Append(nil, id); err == nil && ownWords && r.IntN(2) == 0 {
			size := min(len(text), 2+r.IntN(6))
			from := []int{0, len(text) - size, r.IntN(len(text) - size + 1)}[r.IntN(3)]
			word := string(text[from : from+size])
			c.Blocklist = append(c.Blocklist, []string{word, strings.ToUpper(word), word + "é"}[r.IntN(3)])
		}
	}
	return c
}

func TestSqidsMatchesTheOfficialPackage(t *testing.T) {
	node := testenv.NodeWith(t, "codec/sqidsref")
	r := rand.New(rand.NewPCG(3, 4))
	cases := []sqidsCase{{}}
	for range 5000 {
		cases[0].IDs = append(cases[0].IDs, strconv.FormatInt(anyID(r), 10))
	}
	for range 250 {
		cases = append(cases, randomSqidsCase(t, r))
	}

	input, err := json.Marshal(cases)
	require.NoError(t, err)
	reference := exec.CommandContext(t.Context(), node, "sqidsref/encode.js")
	reference.Stdin, reference.Stderr = bytes.NewReader(input), t.Output()
	output, err := reference.Output()
	require.NoError(t, err)
	var want [][]string
	require.NoError(t, json.Unmarshal(output, &want))

	respelled, impossible := 0, 0
	for i, c := range cases {
		ours := sqids(t, c.SqidsConfig)
		unblocked := sqids(t, codec.SqidsConfig{Alphabet: c.Alphabet, MinLength: c.MinLength, Blocklist: []string{}})
		for j, digits := range c.IDs {
			id, err := strconv.ParseInt(digits, 10, 64)
			require.NoError(t, err)
			if want[i][j] == "" {
				_, err := ours.Append(nil, id)
				require.ErrorContains(t, err, "blocklist", "%d under %+v", id, c.SqidsConfig)
				impossible++
				continue
			}
			assertSpells(t, ours, id, want[i][j])
			if first, _ := unblocked.Append(nil, id); string(first) != want[i][j] {
				_, err := ours.Decode(first)
				require.ErrorIs(t, err, codec.ErrInvalid)
				respelled++
			}
		}
	}
	assert.Greater(t, respelled, 500, "the cases must exercise the blocklist")
	assert.Positive(t, impossible, "the cases must exhaust the blocklist")
}
