package idgen_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/opaqueid/opaqueid/idgen"
	"github.com/opaqueid/opaqueid/internal/testenv"
)

var (
	simulationRuns = flag.Uint64("simulation.runs", 300, "how many runs TestSimulation makes")
	simulationSeed = flag.Uint64("simulation.seed", 1, "the seed of its first run")
)

// TestSimulation runs hosts with bad clocks on a faulty store, and looks for a duplicate.
// A seed fixes the events of a run. The order of goroutines that wake at the same instant is left to chance.
func TestSimulation(t *testing.T) {
	var minted, refused int
	for run := range *simulationRuns {
		inWorld(t, func(w *world) {
			s := &simulation{world: w, seed: *simulationSeed + run, seen: map[simulatedID]bool{}}
			s.run()
			minted, refused = minted+len(s.seen), refused+s.refused
		})
	}
	t.Logf("%d runs: %d IDs, %d refusals, no duplicate", *simulationRuns, minted, refused)
	assert.Greater(t, minted, 10*refused, "refusing is not the way to pass")
}

// TestSimulationCatchesFaults breaks each rule in a copy of the source, and expects a duplicate.
func TestSimulationCatchesFaults(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the package once for each fault")
	}
	for name, fault := range map[string]struct{ file, right, wrong string }{
		"no bound on a snowflake": {"snowflake.go", "unit >= g.end.Load()", "g.worker == noWorker"},
		"no bound on a segment":   {"segments.go", "used <= seg.size {", "used <= seg.size || seg.size > 0 {"},
		"success inferred":        {"ledger.go", "return ok, nil", "return ok || cur == next, nil"},
	} {
		t.Run(name, func(t *testing.T) {
			source, err := os.ReadFile(fault.file)
			require.NoError(t, err)
			require.Equal(t, 1, strings.Count(string(source), fault.right))
			broken, overlay := filepath.Join(t.TempDir(), fault.file), filepath.Join(t.TempDir(), "overlay.json")
			require.NoError(t, os.WriteFile(broken, []byte(strings.Replace(string(source), fault.right, fault.wrong, 1)), 0o600))
			replace, err := json.Marshal(map[string]map[string]string{"Replace": {fault.file: broken}})
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(overlay, replace, 0o600))

			output, err := exec.Command(testenv.Program(t, "go"), "test", "-vet=off", "-overlay", overlay, "-run", "^TestSimulation$").CombinedOutput()
			require.Error(t, err, "%s", output)
			assert.Regexp(t, `seed \d+: duplicate`, string(output))
			t.Logf("%s", output)
		})
	}
}

type simulatedID struct {
	sequence string
	id       int64
}

type simulation struct {
	*world
	seed    uint64
	random  *rand.Rand
	layout  idgen.Layout
	seen    map[simulatedID]bool
	refused int
}

type host struct {
	clock     *clock
	config    idgen.SnowflakeConfig
	snowflake *idgen.Snowflake
	segments  *idgen.Segments
	serials   *idgen.Serials
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (s *simulation) run() {
	s.random = rand.New(rand.NewPCG(s.seed, 0))
	s.layout = tinyLayout()
	s.layout.Unit, s.layout.SequenceFirst = pick(s.random, time.Millisecond, 10*time.Millisecond), pick(s.random, false, true)
	require.NoError(s, idgen.StartSegments(s.Context(), s.marks, "orders", 1))

	hosts := make([]*host, 2+s.random.IntN(3))
	for i := range hosts {
		hosts[i] = s.newHost()
	}
	for range 100 {
		switch h, event := pick(s.random, hosts...), s.random.IntN(100); {
		case event < 55:
			s.work(h)
		case event < 67: // also a pause, for every host that does not work next
			time.Sleep(s.span() % time.Minute)
		case event < 77:
			h.clock.step(pick(s.random, s.span(), -s.span()))
		case event < 87: // the clock is corrected
			h.clock.set(s.clock.Now())
		case event < 94: // a crash: the old generators' calls to the store may still land
			s.boot(h)
		default:
			s.marks.setFaults(s.storeWeather())
		}
		synctest.Wait()
	}
}

func (s *simulation) span() time.Duration {
	most := pick(s.random, 5*time.Millisecond, 100*time.Millisecond, 100*time.Millisecond, time.Second, 5*time.Second, 8*time.Hour)
	return time.Duration(s.random.Int64N(int64(most)))
}

func (s *simulation) newHost() *host {
	h := &host{clock: newClock()}
	h.config = idgen.SnowflakeConfig{
		Layout: s.layout, Now: h.clock.Now, MaxGrant: pick(s.random, 0, 20*time.Millisecond, 300*time.Millisecond),
		Clock: idgen.ClockPolicy{
			MaxLead: pick(s.random, 0, -1, 50*time.Millisecond), MaxWait: pick[time.Duration](s.random, 0, -1),
			Monotonic: s.random.IntN(5) == 0,
		},
	}
	if s.random.IntN(3) == 0 { // which may be another host's number too
		h.config.Worker, h.config.Pool = new(s.random.IntN(2)), pick(s.random, nil, []idgen.Range{{First: 2, Last: 3}})
	}
	s.boot(h)
	return h
}

func (s *simulation) boot(h *host) {
	h.snowflake = s.snowflake(h.config)
	h.snowflake.SetRandom(rand.NewPCG(s.random.Uint64(), 0).Uint64)
	h.segments = s.segments(0, idgen.SegmentsConfig{Step: 10, MaxStep: 40})
	h.serials = s.serials(pick[int64](s.random, 1, 5), h.clock)
}

func (s *simulation) storeWeather() func() fault {
	random, percent := rand.New(rand.NewPCG(s.random.Uint64(), 0)), pick(s.random, 0, 0, 20, 60, 100)
	return func() fault {
		if random.IntN(100) >= percent {
			return fault{}
		}
		delay := time.Duration(random.Int64N(int64(pick(random, 10*time.Millisecond, time.Second, 10*time.Second))))
		return pick(random, fault{down: true}, fault{replyLost: true}, fault{repeated: true}, fault{before: delay}, fault{after: delay})
	}
}

// work takes a run of IDs from one of a host's generators, and stops at an error.
func (s *simulation) work(h *host) {
	ctx, cancel := context.WithTimeout(s.Context(), pick(s.random, 30*time.Millisecond, time.Minute)+time.Microsecond)
	defer cancel()
	kind := pick(s.random, "snowflake", "snowflake", "snowflake", "segment", "serial")
	count := 1 + s.random.IntN(pick(s.random, 5, 200))
	for range count {
		id, err := h.next(ctx, kind)
		synctest.Wait()
		switch {
		case errors.Is(err, idgen.ErrLostWrite) || errors.Is(err, idgen.ErrChanged):
			s.Fatalf("seed %d: false alarm: %v", s.seed, err)
		case err != nil:
			s.refused++
			return
		case id.id <= 0:
			s.Fatalf("seed %d: %v is not positive", s.seed, id)
		case s.seen[id]:
			s.Fatalf("seed %d: duplicate %v", s.seed, id)
		}
		s.seen[id] = true
	}
}

func (h *host) next(ctx context.Context, kind string) (simulatedID, error) {
	if kind == "serial" {
		serial, err := h.serials.Next(ctx)
		return simulatedID{fmt.Sprint(kind, " of ", serial.Date), serial.Number}, err
	}
	var g generator = h.snowflake
	if kind == "segment" {
		g = h.segments
	}
	id, err := g.NewID(ctx)
	return simulatedID{kind, id}, err
}
