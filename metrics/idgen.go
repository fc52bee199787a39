package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/opaqueid/opaqueid/idgen"
)

// Snowflake returns a collector of a snowflake generator's state, as opaqueid_idgen_* with the label generator=name.
// Pass the generator's Stats method.
func Snowflake(name string, stats func() idgen.SnowflakeStats) prometheus.Collector {
	return generatorCollector(name, func() []generatorSample {
		s := stats()
		return append(grantSamples(s.GrantStats),
			generatorGauge("worker", "The worker number last granted, or -1.", float64(s.Worker)),
			generatorGauge("clock_lead_seconds", "How far the last ID is ahead of the clock.", s.Lead.Seconds()),
			generatorGauge("epoch_left_seconds", "Time until the layout runs out.", s.EpochLeft.Seconds()),
			generatorCounter("clock_steps_back_total", "Times that the clock was seen to go back.", s.StepsBack),
			generatorCounter("clock_waits_total", "Times that a call slept for the clock.", s.Waits),
			generatorCounter("worker_moves_total", "Changes of worker number.", s.Moves),
		)
	})
}

// Segments is [Snowflake] for [idgen.Segments].
func Segments(name string, stats func() idgen.SegmentsStats) prometheus.Collector {
	return generatorCollector(name, func() []generatorSample {
		s := stats()
		return append(grantSamples(s.GrantStats),
			generatorGauge("segment_step", "The size of the last segment asked for.", float64(s.Step)),
			generatorGauge("segment_ids_left", "IDs that can be minted without the store.", float64(s.Left)),
			generatorCounter("segment_waits_total", "Times that a call waited for the store.", s.Waits),
		)
	})
}

// Serials is [Snowflake] for [idgen.Serials] and [idgen.OrderNumbers].
func Serials(name string, stats func() idgen.GrantStats) prometheus.Collector {
	return generatorCollector(name, func() []generatorSample { return grantSamples(stats()) })
}

type generatorSample struct {
	name, help string
	kind       prometheus.ValueType
	value      float64
}

func generatorGauge(name, help string, value float64) generatorSample {
	return generatorSample{name, help, prometheus.GaugeValue, value}
}

func generatorCounter(name, help string, value uint64) generatorSample {
	return generatorSample{name, help, prometheus.CounterValue, float64(value)}
}

func grantSamples(s idgen.GrantStats) []generatorSample {
	return []generatorSample{
		generatorCounter("grants_total", "Grants received from the store.", s.Grants),
		generatorCounter("grant_failures_total", "Calls to the store that failed or showed a lost write.", s.GrantFailures),
	}
}

func generatorCollector(generator string, samples func() []generatorSample) prometheus.Collector {
	return prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		for _, s := range samples() {
			desc := prometheus.NewDesc("opaqueid_idgen_"+s.name, s.help, nil, prometheus.Labels{"generator": generator})
			metric, err := prometheus.NewConstMetric(desc, s.kind, s.value)
			if err != nil {
				metric = prometheus.NewInvalidMetric(desc, err)
			}
			out <- metric
		}
	})
}
