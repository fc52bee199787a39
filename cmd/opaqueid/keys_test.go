package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKeygenPrintsAKeyThatIsUsedAsGiven(t *testing.T) {
	key := environment{}.run(t, "keygen").line(t)
	assert.Regexp(t, `^[0-9a-f]{64}$`, key)
	assert.NotEqual(t, key, environment{}.run(t, "keygen").line(t))
	assert.Equal(t, opaque(t, key, "id", 7), environment{envKey: key}.run(t, "encode", "7").line(t))
}

func TestKeygenWritesAPrivateFileAndNeverReplacesOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	require.Equal(t, result{}, environment{}.run(t, "keygen", "-o", path))
	before := environment{}.run(t, "encode", "--key-file", path, "7").line(t)
	environment{}.run(t, "keygen", "-o", path).assertFails(t, statusFailed, "exists")
	assert.Equal(t, before, environment{}.run(t, "encode", "--key-file", path, "7").line(t))
	if runtime.GOOS != "windows" {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	}
}

func TestKeyFileGivesTheSameKeyHoweverItWasSaved(t *testing.T) {
	for _, content := range []string{testKey, testKey + "\n", "\ufeff" + testKey + "\r\n", "\n" + testKey + "\n\n", utf16LE(testKey + "\r\n")} {
		got := environment{envKey: otherKey}.run(t, "encode", "--key-file", fileOf(t, content), "7")
		assert.Equal(t, opaque(t, testKey, "id", 7), got.line(t), "%q", content)
	}
}

func TestDoubtfulKeyFilesAreRefused(t *testing.T) {
	for content, reason := range map[string]string{
		"\n":                        "is empty",
		"short\n":                   "needs at least 32",
		testKey + " \n":             "spaces or quotes",
		`"` + testKey + `"`:         "spaces or quotes",
		"# production\n" + testKey:  "more than one line",
		"OPAQUEID_KEY=" + testKey:   "variable's name",
		utf16LE(testKey)[2:]:        "not plain text",
		strings.Repeat(testKey, 65): "larger than",
	} {
		withKey.run(t, "encode", "--key-file", fileOf(t, content), "7").assertFails(t, statusFailed, reason)
	}
	withKey.run(t, "encode", "--key-file", "missing.key", "7").assertFails(t, statusFailed, "missing.key")
}

func TestKeysInTheEnvironment(t *testing.T) {
	environment{}.run(t, "decode", "x").assertFails(t, statusFailed, "set OPAQUEID_KEY")

	short := environment{envKey: "short", envReadKeys: testKey + ",brief"}.run(t, "decode", "x")
	short.assertFails(t, statusFailed, "OPAQUEID_KEY: the key has 5 bytes")
	short.assertFails(t, statusFailed, "OPAQUEID_READ_KEYS, key 2: the key has 5 bytes")

	untrimmed := environment{envKey: testKey + "\r"}.run(t, "encode", "7")
	assert.Equal(t, opaque(t, testKey+"\r", "id", 7), untrimmed.line(t))
	assert.Contains(t, untrimmed.stderr, "counts as part of the key")
}
