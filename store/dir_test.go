package store_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/store"
	"github.com/opaqueid/opaqueid/store/storetest"
)

func TestDirConforms(t *testing.T) {
	path := filepath.Join(t.TempDir(), "not", "yet", "made")
	storetest.Marks(t, func(*testing.T) store.Marks { return store.NewDir(path) })
}

func TestDirIsMadeByFirstUse(t *testing.T) {
	parent := t.TempDir()
	t.Chdir(parent)
	dir := store.NewDir("state")
	assert.NoDirExists(t, "state")

	t.Chdir(t.TempDir())
	_, _, err := dir.Advance(t.Context(), "layout", 0, 1)
	require.NoError(t, err)
	assert.FileExists(t, filepath.Join(parent, "state", "layout.mark"))
}

func TestDirFormatIsPinned(t *testing.T) {
	stored, written := t.TempDir(), t.TempDir()
	require.NoError(t, os.CopyFS(stored, os.DirFS("testdata/dir")))
	for key, mark := range map[string]int64{"worker/7": 1798869603000, "segment/orders": 5001, "serial/invoice/2027-01-02": 42} {
		cur, _, err := store.NewDir(stored).Advance(t.Context(), key, 0, 0)
		require.NoError(t, err)
		assert.Equal(t, mark, cur)

		_, _, err = store.NewDir(written).Advance(t.Context(), key, 0, mark)
		require.NoError(t, err)
		name := strings.ReplaceAll(key, "/", "+") + ".mark"
		assert.Equal(t, strings.Fields(readText(t, stored, name)), strings.Fields(readText(t, written, name)))
	}
}

func readText(t *testing.T, dir, name string) string {
	data, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return string(data)
}

func TestDirRefusesCorruptFiles(t *testing.T) {
	good := readText(t, "testdata/dir", "segment+orders.mark")
	for name, text := range map[string]string{
		"empty":       "",
		"zeroed":      strings.Repeat("\x00", len(good)),
		"cut short":   good[:strings.Index(good, "5001")+2],
		"digit wrong": strings.Replace(good, "5001", "1001", 1),
		"other key":   readText(t, "testdata/dir", "worker+7.mark"),
	} {
		t.Run(name, func(t *testing.T) {
			path := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(path, "segment+orders.mark"), []byte(text), 0o600))
			_, ok, err := store.NewDir(path).Advance(t.Context(), "segment/orders", 0, 1)
			require.ErrorIs(t, err, store.ErrCorruptMark)
			assert.ErrorContains(t, err, "segment+orders.mark")
			assert.False(t, ok)
			assert.Equal(t, text, readText(t, path, "segment+orders.mark"))
		})
	}
}

func TestDirGivesUpOnAHeldLock(t *testing.T) {
	path := t.TempDir()
	dir, lock := store.NewDir(path), flock.New(filepath.Join(path, "lock"))
	require.NoError(t, lock.Lock())
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, _, err := dir.Advance(ctx, "layout", 0, 1)
	require.ErrorIs(t, err, context.DeadlineExceeded)

	require.NoError(t, lock.Unlock())
	_, ok, err := dir.Advance(t.Context(), "layout", 0, 1)
	require.NoError(t, err)
	assert.True(t, ok)
}

func TestDirNamesABadPath(t *testing.T) {
	_, _, err := store.NewDir("").Advance(t.Context(), "layout", 0, 1)
	assert.ErrorContains(t, err, "the path is empty")
	_, _, err = store.NewDir("dir_test.go").Advance(t.Context(), "layout", 0, 1)
	assert.ErrorContains(t, err, "dir_test.go")
}
