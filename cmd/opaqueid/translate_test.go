package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/codec"
)

func opaque(t testing.TB, key, kind string, id int64) string {
	c, err := codec.NewEncrypted([]byte(key), kind)
	require.NoError(t, err)
	text, err := c.Append(nil, id)
	require.NoError(t, err)
	return string(text)
}

func randomIDs(count int) string {
	r := rand.New(rand.NewPCG(1, 2))
	var lines strings.Builder
	for range count {
		fmt.Fprintln(&lines, max(1, r.Int64()>>r.IntN(63)))
	}
	return lines.String()
}

func TestEncodeArguments(t *testing.T) {
	want := opaque(t, testKey, "ord", 1) + "\n" + opaque(t, testKey, "ord", math.MaxInt64) + "\n"
	for _, kind := range []string{"ord", "ORD_"} {
		assert.Equal(t, result{stdout: want}, withKey.run(t, "encode", "-k", kind, "1", "9223372036854775807"))
	}
	withKey.run(t, "encode", "-k", "o-1", "1").assertFails(t, statusFailed, "lower-case letters")
}

func TestEncodeRefusesWhatIsNoInternalID(t *testing.T) {
	for value, reason := range map[string]string{
		"0": "from 1 to", "-5": "from 1 to", "9223372036854775808": "from 1 to",
		"1.54E+18": "plain digits", "1,234": "plain digits", "0x10": "plain digits", "1 2": "plain digits",
		"1\r2\r": "LF or CRLF",
	} {
		got := withKey.pipe(t, value, "encode")
		got.assertFails(t, statusFailed, reason)
		assert.Equal(t, "\n", got.stdout)
	}
}

func TestBulkRoundTrip(t *testing.T) {
	ids := randomIDs(20_000)
	for _, flags := range [][]string{nil, {"--sqids"}} {
		encoded := withKey.pipe(t, ids, append([]string{"encode"}, flags...)...)
		require.Zero(t, encoded.status)
		assert.Equal(t, result{stdout: ids}, withKey.pipe(t, encoded.stdout, append([]string{"decode"}, flags...)...))
	}
}

func TestDecodeForgivesPastedText(t *testing.T) {
	id := opaque(t, testKey, "line_item", 42)
	for _, text := range []string{id, "  " + id + "\t", `"` + id + `",`, "“" + id + "”", "`" + id + "`", strings.ToUpper(id), "\u00a0" + id + "\u200b"} {
		assert.Equal(t, result{stdout: "42\n"}, withKey.run(t, "decode", text), text)
		assert.Equal(t, result{stdout: "42\n42\n"}, withKey.pipe(t, "\ufeff"+text+"\r\n"+text, "decode"), text)
	}
	assert.Equal(t, result{stdout: "42\n"}, withKey.pipe(t, utf16LE(id+"\r\n"), "decode", "-"))
}

func TestDecodeTakesEachKindAndReadKey(t *testing.T) {
	ids := []string{"decode", opaque(t, testKey, "ord", 1), opaque(t, testKey, "id", 2), opaque(t, otherKey, "ord", 3)}
	withKey.run(t, ids...).assertFails(t, statusFailed, "argument 3: not an ID under this key")

	rotated := environment{envKey: testKey, envReadKeys: strings.Repeat("k", 32) + ", " + otherKey + ","}
	assert.Equal(t, result{stdout: "1\n2\n3\n"}, rotated.run(t, ids...))
	assert.Equal(t, ids[2], rotated.run(t, "encode", "2").line(t))
}

func TestBadLinesAreNamedAndKeepTheOthersAligned(t *testing.T) {
	good := opaque(t, testKey, "id", 7)
	lines := []string{good, "", "1543265701927041024", strings.Repeat("x", 3*maxLineSize) + good, good[:28], "i-d" + good[2:], "ord" + good[2:], good}
	got := withKey.pipe(t, strings.Join(lines, "\n"), "decode")
	assert.Equal(t, "7\n\n\n\n\n\n\n7\n", got.stdout)
	for _, reason := range []string{"line 3: not an opaque", "line 4: far too long", "line 5: not an opaque", "line 6: not an opaque", "line 7: not an ID under", "5 of 8 failed"} {
		got.assertFails(t, statusFailed, reason)
	}
	assert.NotContains(t, got.stderr, lines[2])
}

func TestEachLineIsAnsweredBeforeTheNextArrives(t *testing.T) {
	stdin, typed := io.Pipe()
	shown, stdout := io.Pipe()
	status := make(chan int)
	go func() { status <- run(t.Context(), []string{"encode"}, withKey.process(stdin, stdout, io.Discard)) }()
	for id := int64(7); id < 10; id++ {
		fmt.Fprintln(typed, id)
		line, err := bufio.NewReader(shown).ReadString('\n')
		require.NoError(t, err)
		assert.Equal(t, opaque(t, testKey, "id", id)+"\n", line)
	}
	typed.Close()
	assert.Zero(t, <-status)
}

func TestBrokenStreamsFail(t *testing.T) {
	var stdout, stderr strings.Builder
	cutShort := io.MultiReader(strings.NewReader("7\n12"), iotest.ErrReader(errors.New("disk fault")))
	assert.Equal(t, statusFailed, run(t.Context(), []string{"encode"}, withKey.process(cutShort, &stdout, &stderr)))
	assert.Equal(t, opaque(t, testKey, "id", 7)+"\n", stdout.String())
	assert.Contains(t, stderr.String(), "line 2: disk fault")

	_, closed := io.Pipe()
	closed.Close()
	assert.Equal(t, statusFailed, run(t.Context(), []string{"encode", "7"}, withKey.process(nil, closed, io.Discard)))
}

func TestDecodeShowsOnlyPlausibleSnowflakes(t *testing.T) {
	const defaultEpoch = 1288834974657
	minted := time.Date(2025, 3, 4, 5, 6, 7, 890e6, time.UTC)
	snowflake := (minted.UnixMilli()-defaultEpoch)<<22 | 37<<12 | 5
	text, digits := opaque(t, testKey, "id", snowflake), strconv.FormatInt(snowflake, 10)

	got := withKey.run(t, "decode", text)
	assert.Equal(t, digits, got.line(t))
	assert.Contains(t, got.stderr, "2025-03-04T05:06:07.890Z from worker 37")
	assert.Equal(t, digits+"\t2025-03-04T05:06:07.890Z\t37", withKey.pipe(t, text, "decode", "-l").line(t))

	for _, id := range []int64{42, 1 << 40, 20250304050607001, math.MaxInt64} {
		text := opaque(t, testKey, "id", id)
		assert.Equal(t, result{stdout: fmt.Sprintln(id)}, withKey.run(t, "decode", text))
		assert.Equal(t, fmt.Sprint(id, "\t\t"), withKey.run(t, "decode", "--details", text).line(t))
	}

	young := opaque(t, testKey, "id", minted.Sub(time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)).Milliseconds()/10<<24|300)
	for _, epoch := range []string{"2025-01-01", "2025-01-01T01:00:00+01:00", "1735689600000"} {
		got := withKey.run(t, "decode", "-l", "--layout", "sonyflake", "--epoch", epoch, young)
		assert.Contains(t, got.line(t), "\t2025-03-04T05:06:07.890Z\t300")
	}
	withKey.run(t, "decode", "--epoch", "1735689600", young).assertFails(t, statusUsage, "must be like")
}

func TestSqidsNeedsNoKeyAndKeepsCase(t *testing.T) {
	none := environment{}
	assert.Equal(t, "UkLWZg9DAJ", none.run(t, "encode", "--sqids-min-length", "10", "1").line(t))
	assert.Equal(t, "aho1e", none.run(t, "encode", "--sqids-blocklist", fileOf(t, ""), "4572721").line(t))
	assert.Equal(t, "QyG4", none.run(t, "encode", "--sqids-blocklist", fileOf(t, "\ufeffArUO\r\n"), "100000").line(t))
	assert.Equal(t, "1", none.run(t, "decode", "--sqids", `"Uk"`).line(t))
	none.run(t, "decode", "--sqids", "uk").assertFails(t, statusFailed, "argument 1")
	none.run(t, "decode", "--sqids-alphabet", "ab", "a").assertFails(t, statusFailed, "at least 3")
	none.run(t, "encode", "--sqids", "-k", "ord", "1").assertFails(t, statusUsage, "no prefix")
}

func BenchmarkBulk(b *testing.B) {
	const count = 100_000
	ids := randomIDs(count)
	texts := withKey.pipe(b, ids, "encode").stdout
	for _, c := range []struct{ args, stdin string }{{"encode", ids}, {"decode", texts}, {"decode --details", texts}} {
		b.Run(c.args, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				require.Zero(b, run(b.Context(), strings.Fields(c.args), withKey.process(strings.NewReader(c.stdin), io.Discard, io.Discard)))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/line")
		})
	}
}
