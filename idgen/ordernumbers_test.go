package idgen_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/idgen"
	"github.com/opaqueid/opaqueid/store"
)

const (
	orderKey   = "an example key, not for real use"
	firstOrder = "ORD-20270102-75076423"
)

func orderNumbers(t testing.TB, marks store.Marks, c idgen.OrderNumbersConfig) *idgen.OrderNumbers {
	t.Helper()
	c.Store, c.Zone = marks, time.UTC
	if c.Key == nil {
		c.Key = []byte(orderKey)
	}
	if c.Prefix == "" {
		c.Prefix = "ORD"
	}
	o, err := idgen.NewOrderNumbers(c)
	require.NoError(t, err)
	t.Cleanup(func() { _ = o.Close() })
	return o
}

func TestOrderNumbersReportEveryMistake(t *testing.T) {
	_, err := idgen.NewOrderNumbers(idgen.OrderNumbersConfig{Key: []byte("short"), Prefix: "ord-", Digits: 5, Step: -1})
	for _, cause := range []string{"Store is nil", "at least 32", `"ord-"`, "Digits is 5", "Zone is nil", "Step is -1"} {
		assert.ErrorContains(t, err, cause)
	}
}

// The fixture was made by a separate implementation, on Node.js's AES and HKDF.
func TestOrderNumbersArePinned(t *testing.T) {
	var fixture struct {
		Key     string
		Numbers []struct {
			Prefix, Date, Number string
			Digits               int
			Serial               int64
		}
	}
	data, err := os.ReadFile("testdata/ordernumbers.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &fixture))
	require.NotEmpty(t, fixture.Numbers)
	for _, want := range fixture.Numbers {
		inWorld(t, func(w *world) {
			day, err := time.Parse(time.DateOnly, want.Date)
			require.NoError(w, err)
			w.clock.set(day)
			w.marks.marks["key/order-number.ord"] = 6578716972531836225
			w.marks.marks["serial/order-number."+strings.ToLower(want.Prefix)+"/"+want.Date] = want.Serial - 1
			config := idgen.OrderNumbersConfig{Key: []byte(fixture.Key), Prefix: want.Prefix, Digits: want.Digits, Now: w.clock.Now}
			number, err := orderNumbers(w, w.marks, config).Next(w.Context())
			require.NoError(w, err)
			assert.Equal(w, want.Number, number)

			config.Digits = 9
			serial, err := orderNumbers(w, w.marks, config).Parse(want.Number)
			require.NoError(w, err)
			assert.Equal(w, idgen.Serial{Date: want.Date, Number: want.Serial}, serial)
		})
	}
}

func TestOrderNumbersRunOut(t *testing.T) {
	inWorld(t, func(w *world) {
		const left = 20_000
		w.marks.marks["serial/order-number.ord/2027-01-02"] = 1_000_000 - left
		o := orderNumbers(w, w.marks, idgen.OrderNumbersConfig{Digits: 6, Step: 3000, Now: w.clock.Now})
		seen, rises, last := map[string]bool{}, 0, ""
		for range left {
			number, err := o.Next(w.Context())
			require.NoError(w, err)
			if number > last {
				rises++
			}
			seen[number], last = true, number
		}
		assert.Equal(w, left, len(seen))
		assert.InDelta(w, left/2, rises, left/50, "neighbours are in no order")

		_, err := o.Next(w.Context())
		require.ErrorIs(w, err, idgen.ErrExhausted)
		time.Sleep(24 * time.Hour)
		_, err = o.Next(w.Context())
		assert.NoError(w, err)
	})
}

func TestOrderNumbersRefuseAnotherKey(t *testing.T) {
	inWorld(t, func(w *world) {
		require.NoError(w, orderNumbers(w, w.marks, idgen.OrderNumbersConfig{}).Ready(w.Context()))
		assert.Equal(w, map[string]int64{"key/order-number.ord": 6578716972531836225}, w.marks.marks)
		rotated := idgen.OrderNumbersConfig{Key: []byte(strings.ToUpper(orderKey))}
		_, err := orderNumbers(w, w.marks, rotated).Next(w.Context())
		require.ErrorIs(w, err, idgen.ErrChanged)
		rotated.Prefix = "ORD2"
		assert.NoError(w, orderNumbers(w, w.marks, rotated).Ready(w.Context()))
	})
}

func TestParseCatchesSlips(t *testing.T) {
	o := orderNumbers(t, store.NewDir(t.TempDir()), idgen.OrderNumbersConfig{})
	serial, err := o.Parse(" ord-20270102-7507 6423\u00a0\r\n")
	require.NoError(t, err)
	assert.Equal(t, idgen.Serial{Date: "2027-01-02", Number: 1}, serial)

	slips := []string{"", "ORD", "INV" + firstOrder[3:], firstOrder + "-1", "ORD-20270102-750", "ORD-20270230-75076423", strings.Repeat("1", 1e4)}
	for i := len("ORD-"); i < len(firstOrder); i++ {
		for _, digit := range "0123456789x" {
			slips = append(slips, firstOrder[:i]+string(digit)+firstOrder[i+1:])
		}
		slips = append(slips, firstOrder[:i-1]+firstOrder[i:i+1]+firstOrder[i-1:i]+firstOrder[i+1:])
	}
	for _, slip := range slips {
		if slip != firstOrder {
			_, err := o.Parse(slip)
			assert.Error(t, err, slip)
		}
	}
}

// Whatever parses is, but for case and spaces, the number that its serial mints.
func FuzzParseOrderNumber(f *testing.F) {
	f.Add(firstOrder)
	f.Add(" ord-20280229-540 9179")
	f.Fuzz(func(t *testing.T, text string) {
		marks := &memoryMarks{marks: map[string]int64{}}
		serial, err := orderNumbers(t, marks, idgen.OrderNumbersConfig{}).Parse(text)
		if err != nil {
			return
		}
		want := strings.ToUpper(strings.Join(strings.Fields(text), ""))
		day, err := time.Parse(time.DateOnly, serial.Date)
		require.NoError(t, err)
		marks.marks["serial/order-number.ord/"+serial.Date] = serial.Number - 1
		config := idgen.OrderNumbersConfig{Digits: len(want) - len("ORD-20270102-") - 1, Now: func() time.Time { return day }}
		number, err := orderNumbers(t, marks, config).Next(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, number)
	})
}
