package opaqueid

import (
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/idgen"
	"github.com/opaqueid/opaqueid/store"
)

var testKey = []byte("a master key for tests, 32 bytes or more")

func TestUnderAnOrchestratorANonceStoreMustBeChosen(t *testing.T) {
	for _, variable := range []string{"KUBERNETES_SERVICE_HOST", "ECS_CONTAINER_METADATA_URI_V4", "K_SERVICE", "NOMAD_ALLOC_ID"} {
		getenv := func(name string) string { return map[string]string{variable: "set"}[name] }
		_, err := newGuard(testKey, hostFrom(getenv, false), nil)
		assert.ErrorContains(t, err, "replayed to another replica")
		_, err = newGuard(testKey, hostFrom(getenv, true), nil)
		assert.NoError(t, err, "in tests")
	}
	for _, opt := range []Option{Nonces(store.NewMemoryNonces(store.MemoryConfig{})), Unsigned("*")} {
		_, err := newGuard(testKey, host{orchestrator: "ECS"}, []Option{opt})
		assert.NoError(t, err)
	}
}

func TestNewIDRefusesWhereOneHostMayNotBeAll(t *testing.T) {
	mint := func(h host, opts ...Option) (int64, error) {
		g, err := newGuard(testKey, h, append(opts, Unsigned("*")))
		require.NoError(t, err)
		defer g.Close()
		if err := g.Ready(t.Context()); err != nil {
			_, again := g.NewID(t.Context())
			assert.Equal(t, err, again)
			return 0, err
		}
		assert.Equal(t, g.minter.own != nil, g.SnowflakeStats().Grants > 0)
		return g.NewID(t.Context())
	}
	_, err := mint(host{orchestrator: "Nomad"})
	assert.ErrorContains(t, err, "under Nomad")

	gin.SetMode(gin.ReleaseMode)
	defer gin.SetMode(gin.TestMode)
	_, err = mint(host{})
	for _, remedy := range []string{"release mode", "opaqueid.Store", "opaqueid.Worker", "OPAQUEID_STATE_DIR"} {
		assert.ErrorContains(t, err, remedy)
	}
	_, err = mint(host{stateDir: t.TempDir()})
	assert.NoError(t, err)
	id, err := mint(host{}, Store(store.NewDir(t.TempDir())), Worker(9))
	require.NoError(t, err)
	parts, err := idgen.DefaultLayout().Split(id)
	require.NoError(t, err)
	assert.Equal(t, 9, parts.Worker)

	own, err := idgen.NewSnowflake(idgen.SnowflakeConfig{Store: store.NewDir(t.TempDir())})
	require.NoError(t, err)
	defer own.Close()
	_, err = mint(host{}, Generator(own))
	require.NoError(t, err)
	_, err = own.NewID(t.Context())
	assert.NoError(t, err, "the caller's generator stays open")
}
