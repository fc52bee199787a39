package idgen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/opaqueid/opaqueid/idgen/internal/ff1"
	"github.com/opaqueid/opaqueid/internal/masterkey"
	"github.com/opaqueid/opaqueid/store"
)

const (
	defaultOrderDigits = 7
	minOrderDigits     = 6 // FF1 needs a domain of a million
	maxOrderDigits     = 18
	orderDate          = "20060102"
)

var validOrderPrefix = regexp.MustCompile(`^[A-Z0-9]{1,16}$`)

// OrderNumbersConfig configures [OrderNumbers]. Store, Key, Prefix and Zone are required.
type OrderNumbersConfig struct {
	// Store holds the daily serials, and a fingerprint of Key.
	Store store.Marks
	// Key is a master key of at least 32 bytes. It is fixed for the life of the prefix: under another key
	// the day's numbers would collide, so the store refuses one.
	Key []byte
	// Prefix starts each number: up to 16 of A-Z and 0-9.
	Prefix string
	// Zone says when the date changes.
	Zone *time.Location
	// Digits is the length of the serial, from 6 to 18; the check digit comes on top. The default, 7,
	// allows ten million numbers a day. It may change at any time.
	Digits int
	// Step, StoreTimeout and Now are as in [SerialsConfig].
	Step         int64
	StoreTimeout time.Duration
	Now          func() time.Time
}

// OrderNumbers mints numbers for people to read, such as ORD-20270102-75076423: a prefix, the date,
// the day's serial put through a keyed permutation (NIST FF1), and a check digit (Damm).
// They never collide and reveal no volume. They are short enough to guess, so they must not grant access.
type OrderNumbers struct {
	prefix  string
	digits  int
	cipher  *ff1.Cipher
	serials *Serials
}

// NewOrderNumbers returns a generator, or every mistake in the configuration. It does not touch the store.
func NewOrderNumbers(c OrderNumbersConfig) (*OrderNumbers, error) {
	var errs mistakes
	tag := "order-number."
	if validOrderPrefix.MatchString(c.Prefix) {
		tag += strings.ToLower(c.Prefix)
	} else {
		errs.add("the prefix %.80q must be 1 to 16 of A-Z and 0-9", c.Prefix)
	}
	digits := cmp.Or(c.Digits, defaultOrderDigits)
	errs.between("Digits", digits, minOrderDigits, maxOrderDigits)
	key, err := masterkey.Derive(c.Key, "order-number", c.Prefix, 32)
	if err != nil {
		errs.add("%w", err)
	}
	serials, err := NewSerials(SerialsConfig{
		Store: c.Store, Tag: tag, Zone: c.Zone, Step: c.Step, StoreTimeout: c.StoreTimeout, Now: c.Now,
	})
	if err := errors.Join(append(errs, err)...); err != nil {
		return nil, err
	}
	cipher, err := ff1.New(key, 10)
	if err != nil {
		return nil, err
	}
	serials.precheck = func(ctx context.Context) error {
		same, err := serials.ledger.pin(ctx, "key/"+tag, string(key))
		if err == nil && !same {
			return fmt.Errorf("%w: prefix %s was first used with another key; keep that key, or take a new prefix", ErrChanged, c.Prefix)
		}
		return err
	}
	return &OrderNumbers{prefix: c.Prefix, digits: digits, cipher: cipher, serials: serials}, nil
}

// Next returns a new order number, or [ErrExhausted] once the day's digits have run out.
func (o *OrderNumbers) Next(ctx context.Context) (string, error) {
	serial, err := o.serials.Next(ctx)
	if err != nil {
		return "", err
	}
	plain := fmt.Sprintf("%0*d", o.digits, serial.Number-1)
	if len(plain) > o.digits {
		return "", fmt.Errorf("%w: the %s numbers of %s have run out; raise Digits", ErrExhausted, o.prefix, serial.Date)
	}
	date := strings.ReplaceAll(serial.Date, "-", "")
	digits, err := o.cipher.Encrypt([]byte(date), plain)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s-%s-%s%d", o.prefix, date, digits, damm(date+digits)), nil
}

// Parse returns the date and serial behind an order number, whatever Digits was when it was made.
// It ignores letter case and white space. It catches slips of typing, and does not show that the order exists.
func (o *OrderNumbers) Parse(number string) (Serial, error) {
	const longest = 256
	if len(number) > longest {
		return Serial{}, fmt.Errorf("idgen: the order number is longer than %d bytes", longest)
	}
	prefix, rest, _ := strings.Cut(strings.Join(strings.Fields(number), ""), "-")
	date, digits, _ := strings.Cut(rest, "-")
	day, err := time.Parse(orderDate, date)
	if err != nil || !strings.EqualFold(prefix, o.prefix) || strings.Trim(date+digits, "0123456789") != "" ||
		len(digits) <= minOrderDigits || len(digits) > maxOrderDigits+1 {
		return Serial{}, fmt.Errorf("idgen: an order number has the form %s-YYYYMMDD-%s", o.prefix, strings.Repeat("N", o.digits+1))
	}
	if damm(date+digits) != 0 {
		return Serial{}, errors.New("idgen: the order number has a wrong digit")
	}
	plain, err := o.cipher.Decrypt([]byte(date), digits[:len(digits)-1])
	if err != nil {
		return Serial{}, err
	}
	n, err := strconv.ParseInt(plain, 10, 64)
	return Serial{Date: day.Format(time.DateOnly), Number: n + 1}, err
}

// Ready reports why the store cannot be read, or refuses the key. It uses no number.
func (o *OrderNumbers) Ready(ctx context.Context) error { return o.serials.Ready(ctx) }

// Close stops the generator. It leaves the store open.
func (o *OrderNumbers) Close() error { return o.serials.Close() }

// Stats returns the generator's counters.
func (o *OrderNumbers) Stats() GrantStats { return o.serials.Stats() }

// damm returns the check digit of H. Michael Damm's algorithm, which is 0 for digits that end in their own.
// It catches every single wrong digit and every swap of neighbours.
func damm(digits string) (check byte) {
	const quasigroup = "0317598642" + "7092154863" + "4206871359" + "1750983426" + "6123045978" +
		"3674209581" + "5869720134" + "8945362017" + "9438617205" + "2581436790"
	for _, digit := range []byte(digits) {
		check = quasigroup[check*10+digit-'0'] - '0'
	}
	return check
}
