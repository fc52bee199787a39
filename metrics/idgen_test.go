package metrics_test

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/idgen"
	"github.com/opaqueid/opaqueid/metrics"
	"github.com/opaqueid/opaqueid/store"
)

func TestGeneratorMetrics(t *testing.T) {
	marks, now := store.NewDir(t.TempDir()), idgen.DefaultLayout().Epoch.Add((1<<41-60_000)*time.Millisecond)
	keys, err := idgen.NewSnowflake(idgen.SnowflakeConfig{Store: marks, Pool: []idgen.Range{{First: 7, Last: 7}}, Now: func() time.Time { return now }})
	require.NoError(t, err)
	segments, err := idgen.NewSegments(idgen.SegmentsConfig{Store: marks, Tag: "orders"})
	require.NoError(t, err)
	serials, err := idgen.NewSerials(idgen.SerialsConfig{Store: store.NewDir(""), Tag: "tickets", Zone: time.UTC})
	require.NoError(t, err)
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(metrics.Snowflake("keys", keys.Stats), metrics.Segments("orders", segments.Stats), metrics.Serials("tickets", serials.Stats))

	require.NoError(t, keys.Ready(t.Context()))
	now = now.Add(-500 * time.Millisecond)
	require.NoError(t, idgen.StartSegments(t.Context(), marks, "orders", 1))
	require.NoError(t, segments.Ready(t.Context()))
	require.Error(t, serials.Ready(t.Context()))

	families, err := registry.Gather()
	require.NoError(t, err)
	got := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			got[m.GetLabel()[0].GetValue()+" "+family.GetName()] = m.GetGauge().GetValue() + m.GetCounter().GetValue()
		}
	}
	assert.Equal(t, map[string]float64{
		"keys opaqueid_idgen_worker":                  7,
		"keys opaqueid_idgen_clock_lead_seconds":      0.5,
		"keys opaqueid_idgen_epoch_left_seconds":      60.5,
		"keys opaqueid_idgen_clock_steps_back_total":  1,
		"keys opaqueid_idgen_clock_waits_total":       0,
		"keys opaqueid_idgen_worker_moves_total":      0,
		"keys opaqueid_idgen_grants_total":            1,
		"keys opaqueid_idgen_grant_failures_total":    0,
		"orders opaqueid_idgen_segment_step":          1000,
		"orders opaqueid_idgen_segment_ids_left":      1000,
		"orders opaqueid_idgen_segment_waits_total":   1,
		"orders opaqueid_idgen_grants_total":          1,
		"orders opaqueid_idgen_grant_failures_total":  0,
		"tickets opaqueid_idgen_grants_total":         0,
		"tickets opaqueid_idgen_grant_failures_total": 3,
	}, got)

	problems, err := testutil.GatherAndLint(registry)
	require.NoError(t, err)
	assert.Empty(t, problems)
}
