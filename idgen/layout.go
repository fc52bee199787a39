package idgen

import (
	"errors"
	"fmt"
	"time"
)

// Layout says how a snowflake ID packs its fields. The zero Layout stands for [DefaultLayout]:
//
//	| 0 | time: 41 bits of milliseconds | worker: 10 bits | sequence: 12 bits |
//
// A store remembers the first layout used with it, and refuses any other.
type Layout struct {
	// Epoch is time zero: a whole millisecond, in 1970 or later.
	Epoch time.Time
	// Unit is one step of the time field: whole milliseconds, up to a second.
	Unit time.Duration
	// TimeBits, WorkerBits and SequenceBits are the fields' widths. With ShardBits they add up to 63 at most.
	TimeBits, WorkerBits, SequenceBits int
	// ShardBits is the width of an optional lowest field, which [Snowflake.NewIDInShard] fills.
	ShardBits int
	// DatacenterBits is how many of the worker number's top bits name a data centre. It changes no ID.
	DatacenterBits int
	// SequenceFirst puts the sequence above the worker number, as Sonyflake does.
	SequenceFirst bool
}

// DefaultLayout returns the layout of github.com/bwmarrin/snowflake. Its epoch ends in July 2080.
func DefaultLayout() Layout {
	return Layout{
		Epoch: time.UnixMilli(1288834974657).UTC(), Unit: time.Millisecond,
		TimeBits: 41, WorkerBits: 10, SequenceBits: 12,
	}
}

// TwitterLayout returns [DefaultLayout] with the worker number split into 32 data centres of 32 machines.
func TwitterLayout() Layout {
	l := DefaultLayout()
	l.DatacenterBits = 5
	return l
}

// SonyflakeLayout returns the layout of Sonyflake v1: 39 bits of 10 ms, 8 of sequence and 16 of worker number.
// For Sonyflake v2's default, set Epoch to the start of 2025 in UTC.
func SonyflakeLayout() Layout {
	return Layout{
		Epoch: time.Date(2014, 9, 1, 0, 0, 0, 0, time.UTC), Unit: 10 * time.Millisecond,
		TimeBits: 39, WorkerBits: 16, SequenceBits: 8, SequenceFirst: true,
	}
}

// Parts is a snowflake ID taken apart.
type Parts struct {
	// Time is when the ID was minted, in UTC. It may lead the minting host's clock by [ClockPolicy.MaxLead].
	Time time.Time
	// Worker is the whole worker number. Datacenter and Machine are its two halves.
	Worker, Datacenter, Machine int
	// Sequence tells apart one worker's IDs of one unit of time. It starts at random.
	Sequence int
	// Shard is 0 unless the layout has shard bits.
	Shard int
}

// Split takes an ID apart. It cannot tell whether the ID was minted with this layout.
func (l Layout) Split(id int64) (Parts, error) {
	p, err := l.compile()
	if err != nil {
		return Parts{}, err
	}
	if id <= 0 || id>>p.timeShift >= p.units {
		return Parts{}, errors.New("idgen: the ID is outside the layout's range")
	}
	worker := lowBits(id>>p.workerShift, p.WorkerBits)
	machineBits := p.WorkerBits - p.DatacenterBits
	return Parts{
		Time:       time.UnixMilli(p.milliAt(id >> p.timeShift)).UTC(),
		Worker:     int(worker),
		Datacenter: int(worker >> machineBits),
		Machine:    int(lowBits(worker, machineBits)),
		Sequence:   int(lowBits(id>>p.sequenceShift, p.SequenceBits)),
		Shard:      int(lowBits(id, p.ShardBits)),
	}, nil
}

// IDRange returns the least and the greatest ID whose time is in [from, to), for SQL's BETWEEN.
// If there is none, first is greater than last.
func (l Layout) IDRange(from, to time.Time) (first, last int64, err error) {
	p, err := l.compile()
	if err != nil {
		return 0, 0, err
	}
	start, end := p.firstUnitFrom(from), p.firstUnitFrom(to)
	if start >= end {
		return 1, 0, nil
	}
	return max(start<<p.timeShift, 1), (end-1)<<p.timeShift | (1<<p.timeShift - 1), nil
}

// Datacenter returns the worker numbers of data centre n, for [SnowflakeConfig.Pool].
func (l Layout) Datacenter(n int) Range {
	l = l.orDefault()
	size := 1 << max(l.WorkerBits-l.DatacenterBits, 0)
	return Range{First: n * size, Last: (n+1)*size - 1}
}

func (l Layout) orDefault() Layout {
	if l == (Layout{}) {
		return DefaultLayout()
	}
	return l
}

// packing is a checked Layout. It counts time in units since the epoch.
type packing struct {
	Layout
	epochMilli, unitMilli                 int64
	units                                 int64 // the length of the epoch
	timeShift, workerShift, sequenceShift uint8
}

func (l Layout) compile() (packing, error) {
	l = l.orDefault()
	var errs mistakes
	if l.Epoch.Unix() < 0 || l.Epoch.Year() > 9999 || l.Epoch.Nanosecond()%1e6 != 0 {
		errs.add("Layout.Epoch is %v, and must be a whole millisecond between the years 1970 and 9999", l.Epoch)
	}
	if l.Unit < time.Millisecond || l.Unit > time.Second || l.Unit%time.Millisecond != 0 {
		errs.add("Layout.Unit is %v, and must be whole milliseconds from 1ms to 1s", l.Unit)
	}
	errs.between("Layout.TimeBits", l.TimeBits, 1, 50)
	errs.between("Layout.WorkerBits", l.WorkerBits, 1, 30)
	errs.between("Layout.SequenceBits", l.SequenceBits, 1, 30)
	errs.between("Layout.ShardBits", l.ShardBits, 0, 30)
	errs.between("Layout.DatacenterBits", l.DatacenterBits, 0, max(l.WorkerBits, 0))
	below := l.WorkerBits + l.SequenceBits + l.ShardBits
	if l.TimeBits+below > 63 {
		errs.add("the layout has %d bits, and a positive int64 has 63", l.TimeBits+below)
	}
	if len(errs) > 0 {
		return packing{}, errors.Join(errs...)
	}
	p := packing{
		Layout: l, epochMilli: l.Epoch.UnixMilli(), unitMilli: l.Unit.Milliseconds(), units: 1 << l.TimeBits,
		timeShift: uint8(below), workerShift: uint8(l.ShardBits + l.SequenceBits), sequenceShift: uint8(l.ShardBits),
	}
	if l.SequenceFirst {
		p.workerShift, p.sequenceShift = uint8(l.ShardBits), uint8(l.ShardBits+l.WorkerBits)
	}
	return p, nil
}

// String describes everything in the layout that shapes an ID. Stores hold its hash, so it never changes.
func (p *packing) String() string {
	return fmt.Sprintf("epoch=%d unit=%d time=%d worker=%d sequence=%d shard=%d sequence-first=%t",
		p.epochMilli, p.unitMilli, p.TimeBits, p.WorkerBits, p.SequenceBits, p.ShardBits, p.SequenceFirst)
}

// pack builds an ID from a tick, which is a time and a sequence read as one number.
func (p *packing) pack(tick int64, worker int) int64 {
	return p.unitOf(tick)<<p.timeShift | int64(worker)<<p.workerShift | lowBits(tick, p.SequenceBits)<<p.sequenceShift
}

func (p *packing) unitOf(tick int64) int64    { return tick >> uint8(p.SequenceBits) }
func (p *packing) firstTick(unit int64) int64 { return unit << uint8(p.SequenceBits) }
func (p *packing) milliAt(unit int64) int64   { return p.epochMilli + unit*p.unitMilli }
func (p *packing) end() time.Time             { return time.UnixMilli(p.milliAt(p.units)).UTC() }

// unitAt returns the unit that holds a Unix millisecond, or a negative number before the epoch.
func (p *packing) unitAt(milli int64) int64 {
	since := milli - p.epochMilli
	if p.unitMilli == 1 || since < 0 {
		return since
	}
	return since / p.unitMilli
}

// firstUnitFrom returns the first unit that starts at t or later, held within the epoch.
func (p *packing) firstUnitFrom(t time.Time) int64 {
	switch {
	case !t.After(p.Epoch):
		return 0
	case t.After(p.end()):
		return p.units
	}
	return p.unitAt(t.Add(-time.Nanosecond).UnixMilli()) + 1
}

func lowBits(n int64, bits int) int64 { return n & (1<<uint8(bits) - 1) }
