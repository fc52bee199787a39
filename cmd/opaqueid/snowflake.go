package main

import (
	"fmt"
	"strconv"
	"time"

	"github.com/opaqueid/opaqueid/idgen"
)

const timeFormat = "2006-01-02T15:04:05.000Z07:00"

// snowflakeFlags say how to take a snowflake apart.
type snowflakeFlags struct {
	Layout string `group:"Snowflakes" enum:"default,sonyflake" default:"default" placeholder:"NAME" help:"The bit layout: default or sonyflake."`
	Epoch  string `group:"Snowflakes" placeholder:"TIME" help:"The epoch, if not the layout's: 2024-01-01, an RFC 3339 time, or Unix milliseconds."`
}

// A recognizer tells snowflakes from other integers. Every integer splits into a time and a worker, so it
// goes by whether the time is believable.
type recognizer struct {
	layout           idgen.Layout
	earliest, latest time.Time
}

func (f snowflakeFlags) recognizer(now time.Time) (recognizer, error) {
	r := recognizer{layout: idgen.DefaultLayout(), latest: now.AddDate(0, 0, 1)}
	if f.Layout == "sonyflake" {
		r.layout = idgen.SonyflakeLayout()
	}
	// Counters, and numbers that start with a date, fall just after the epoch. The stock epochs are long past;
	// one's own may be as young as the application.
	r.earliest = r.layout.Epoch.AddDate(1, 0, 0)
	if f.Epoch != "" {
		epoch, err := parseEpoch(f.Epoch)
		if err != nil {
			return r, statusError{statusUsage, err}
		}
		r.layout.Epoch, r.earliest = epoch, epoch.AddDate(0, 0, 1)
	}
	_, err := r.layout.Split(1)
	return r, err
}

func parseEpoch(text string) (time.Time, error) {
	// Fewer digits would be seconds, a year or a date without dashes, each of which would pass for 1970.
	if ms, err := strconv.ParseInt(text, 10, 64); err == nil && (len(text) == 12 || len(text) == 13 || ms == 0) {
		return time.UnixMilli(ms), nil
	}
	for _, format := range []string{time.DateOnly, time.RFC3339} {
		if epoch, err := time.Parse(format, text); err == nil {
			return epoch, nil
		}
	}
	return time.Time{}, fmt.Errorf("--epoch %q must be like 2024-01-01, 2024-01-01T00:00:00Z or 1704067200000", text)
}

func (r recognizer) recognize(id int64) (idgen.Parts, bool) {
	parts, err := r.layout.Split(id)
	return parts, err == nil && parts.Time.After(r.earliest) && parts.Time.Before(r.latest)
}

// appendColumns leaves both columns empty for an ID that is no snowflake.
func (r recognizer) appendColumns(dst []byte, id int64) []byte {
	parts, ok := r.recognize(id)
	if !ok {
		return append(dst, "\t\t"...)
	}
	dst = parts.Time.AppendFormat(append(dst, '\t'), timeFormat)
	return strconv.AppendInt(append(dst, '\t'), int64(parts.Worker), 10)
}
