package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// A converter appends to dst the result for one value, which it may overwrite.
type converter func(dst, value []byte) ([]byte, error)

// convertAll writes one line for each argument or, given none or "-", for each line of stdin. A blank or bad
// value gives an empty line, so that the output can be laid beside the input.
func convertAll(p *process, args []string, convert converter) error {
	b := batch{out: bufio.NewWriterSize(p.stdout, maxLineSize), faults: bufio.NewWriter(p.stderr), convert: convert}
	var err error
	if len(args) > 0 && !slices.Equal(args, []string{"-"}) {
		b.unit = "argument"
		err = b.fromArguments(args)
	} else {
		b.unit = "line"
		err = b.fromLines(textReader(p.stdin))
	}
	if err == nil && b.failed > 0 {
		return fmt.Errorf("%d of %d failed", b.failed, b.count)
	}
	return err
}

type batch struct {
	out, faults   *bufio.Writer
	convert       converter
	unit          string
	count, failed int
}

var (
	errLongLine = errors.New("far too long for an ID; give one ID a line")
	errBareCR   = errors.New("holds a carriage return; lines must end in LF or CRLF")
)

func (b *batch) fromArguments(args []string) error {
	for _, arg := range args {
		b.add([]byte(arg))
		if err := b.flush(); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) fromLines(in *bufio.Reader) error {
	for {
		line, err := in.ReadSlice('\n')
		tooLong := false
		for errors.Is(err, bufio.ErrBufferFull) {
			tooLong = true
			_, err = in.ReadSlice('\n')
		}
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			// The line may be cut short, and part of an integer is another integer.
			return errors.Join(b.flush(), fmt.Errorf("reading line %d: %w", b.count+1, err))
		case tooLong:
			b.write(nil, errLongLine)
		case len(line) > 0:
			b.add(line)
		}
		// Answer before waiting for more, for those who type or pipe in a live log.
		if in.Buffered() == 0 {
			if failure := b.flush(); failure != nil || err != nil {
				return failure
			}
		}
	}
}

func (b *batch) add(value []byte) {
	switch value = unwrap(value); {
	case len(value) == 0:
		b.write(nil, nil)
	case bytes.IndexByte(value, '\r') >= 0:
		b.write(nil, errBareCR)
	default:
		b.write(b.convert(b.out.AvailableBuffer(), value))
	}
}

// write names a bad value by its place alone, since it may be an internal ID or a pasted secret.
// The writers keep their errors for flush.
func (b *batch) write(result []byte, fault error) {
	b.count++
	if fault != nil {
		b.failed++
		fmt.Fprintf(b.faults, "opaqueid: %s %d: %v\n", b.unit, b.count, fault)
		result = nil
	}
	_, _ = b.out.Write(result)
	_ = b.out.WriteByte('\n')
}

func (b *batch) flush() error {
	return errors.Join(b.out.Flush(), b.faults.Flush())
}
