package middleware

import (
	"bytes"
	"io"
	"os"
	"slices"
)

// uploadMemory is how much of an upload is held in memory before the rest goes to disk.
const uploadMemory = 1 << 20

// A spool holds bytes that can be read any number of times: the first in memory, the rest in a file.
type spool struct {
	memory  int64 // the most bytes in head
	head    []byte
	file    *os.File
	removed bool
	size    int64
	err     error // of the disk
}

// newSpool returns a spool that lasts as long as the request.
func (p *pass) newSpool(memory int64) *spool {
	s := &spool{memory: memory}
	p.first.spools = append(p.first.spools, s)
	return s
}

func (s *spool) Write(p []byte) (int, error) {
	if s.file == nil && s.size+int64(len(p)) <= s.memory {
		s.head, s.size = append(s.head, p...), s.size+int64(len(p))
		return len(p), nil
	}
	if s.file == nil {
		if s.file, s.err = os.CreateTemp("", "opaqueid-"); s.err != nil {
			return 0, s.err
		}
		// Where an open file can be removed, a crash leaves nothing behind.
		s.removed = os.Remove(s.file.Name()) == nil
	}
	var n int
	n, s.err = s.file.Write(p)
	s.size += int64(n)
	return n, s.err
}

// readHead reads once into memory. It makes room for what is expected only as fast as bytes arrive.
func (s *spool) readHead(r io.Reader, expected int64) error {
	if len(s.head) == cap(s.head) {
		room := max(s.size, 512)
		if expected >= s.size {
			room = min(expected-s.size+1, max(3*s.size, 64<<10))
		}
		s.head = slices.Grow(s.head, int(min(room, s.memory-s.size)))
	}
	n, err := r.Read(s.head[len(s.head):min(int64(cap(s.head)), s.memory)])
	s.head, s.size = s.head[:len(s.head)+n], s.size+int64(n)
	return err
}

func (s *spool) reader() io.Reader {
	if s.file == nil {
		return bytes.NewReader(s.head)
	}
	return io.MultiReader(bytes.NewReader(s.head), io.NewSectionReader(s.file, 0, s.size-int64(len(s.head))))
}

func (s *spool) close() {
	if s.file == nil {
		return
	}
	if _ = s.file.Close(); !s.removed {
		_ = os.Remove(s.file.Name())
	}
}
