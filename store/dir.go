package store

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"
)

const (
	markFileHeader = "opaqueid-mark-v1"
	lockRetry      = time.Millisecond
)

// DefaultDir returns the directory "opaqueid" in the user's state directory: $XDG_STATE_HOME, or else
// ~/.local/state on Linux, ~/Library/Application Support on macOS and %LocalAppData% on Windows.
func DefaultDir() string {
	return filepath.Join(xdg.StateHome, "opaqueid")
}

// Dir is the embedded store of marks: a locked directory with one fsynced file for each key.
// Any number of processes on one host may share it. It holds nothing open between calls.
type Dir struct {
	path    string
	pathErr error
	turn    chan struct{} // queues this process's callers, which would otherwise poll the file lock
}

// NewDir returns the store in the given directory, which the first Advance creates if need be.
func NewDir(path string) *Dir {
	d := &Dir{turn: make(chan struct{}, 1)}
	if path == "" {
		d.pathErr = errors.New("the path is empty")
	} else {
		d.path, d.pathErr = filepath.Abs(path) // a later Chdir must not move the store
	}
	return d
}

// Advance implements [Marks].
func (d *Dir) Advance(ctx context.Context, key string, old, next int64) (cur int64, ok bool, err error) {
	if err := CheckAdvance(key, old, next); err != nil {
		return 0, false, err
	}
	unlock, err := d.lock(ctx)
	if err != nil {
		return 0, false, fmt.Errorf("store: lock the state directory %q: %w", d.path, err)
	}
	defer unlock()

	file := filepath.Join(d.path, strings.ReplaceAll(key, "/", "+")+".mark")
	if cur, err = readMarkFile(file, key); err != nil {
		return 0, false, fmt.Errorf("store: %w", err)
	}
	if cur != old || next == old {
		return cur, cur == old, nil
	}
	if err = atomic.WriteFile(file, strings.NewReader(markFileText(key, next))); err == nil {
		err = syncDir(d.path)
	}
	if err != nil {
		return 0, false, fmt.Errorf("store: write %s: %w", file, err)
	}
	return next, true, nil
}

func (d *Dir) lock(ctx context.Context) (unlock func(), err error) {
	if d.pathErr != nil {
		return nil, d.pathErr
	}
	select {
	case d.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	lock := flock.New(filepath.Join(d.path, "lock"))
	if err = makeDir(d.path); err == nil {
		_, err = lock.TryLockContext(ctx, lockRetry)
	}
	if err != nil {
		<-d.turn
		return nil, err
	}
	return func() {
		_ = lock.Unlock()
		<-d.turn
	}, nil
}

func markFileText(key string, mark int64) string {
	line := fmt.Sprintf("%s %s %d", markFileHeader, key, mark)
	return fmt.Sprintf("%s %08x\n", line, crc32.ChecksumIEEE([]byte(line)))
}

func readMarkFile(file, key string) (mark int64, err error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	_, err = fmt.Sscanf(string(data), markFileHeader+" "+key+" %d", &mark)
	if err != nil || strings.TrimSpace(string(data))+"\n" != markFileText(key, mark) {
		return 0, fmt.Errorf("%s: %w; deleting the file would let IDs repeat (see docs/stores.md)", file, ErrCorruptMark)
	}
	return mark, nil
}

// makeDir is os.MkdirAll, made to survive a power cut.
func makeDir(path string) error {
	_, err := os.Stat(path)
	parent := filepath.Dir(path)
	if !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := makeDir(parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDir(parent)
}

// syncDir makes a rename durable. Windows cannot sync a directory; there the rename itself writes through.
func syncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
