package translate

import (
	"github.com/opaqueid/opaqueid/codec"
	"github.com/opaqueid/opaqueid/rules"
)

// A workspace is the memory that makes sprint fast. A Translator lends it to each of its rewriters.
type workspace struct {
	names   nameMemo
	unknown nameKey // the name that skim stopped at
	spots   [32]spot
	batch   codec.Batch
}

// A spot is an internal ID at src[from:to] that waits to be encoded. Encrypting it cannot fail, so nothing
// will need to know in which field it was.
type spot struct {
	from, to int
	kind     *rules.Kind
	codec    *codec.Encrypted
}

// sprint is the hot path. Within a container, it takes the tokens that are well formed, in their place, whole
// and plain, and stops at the first that needs step. It decides nothing that step would not.
func (j *JSON) sprint(i int) (_ int, fault *Fault) {
	for fault == nil {
		var end int
		i, end = j.skim(i)
		switch f, incoming := &j.value.Field, j.t.Direction == In; {
		case end == 0, j.expect >= wantName && f.Keys != nil:
			j.encodeSpots()
			return i, nil
		case j.expect >= wantName:
			j.value, j.expect = j.work.names.learn(j.work.unknown, j.src[i+1:end-1]), wantValue
			i = end + len(":")
			continue
		case j.src[i] != '"':
			j.encodeSpots()
			fault = j.number(i, end, f)
		case f.Kind != nil && incoming:
			_, fault = j.stringValue(i+1, end-1, true, f)
		case f.Kind != nil || f.Links != nil:
			j.encodeSpots()
			return i, nil
		case !f.Ignored:
			fault = j.encodeMentions(i+1, end-1)
		}
		i = end
		j.endValue()
	}
	return i, fault
}

// encodeSpots brings the output up to the last spot. It must come before any other change to the output.
func (j *JSON) encodeSpots() {
	if len(j.spots) == 0 {
		return
	}
	t, src, batch := j.t, j.src, &j.work.batch
	for n := range j.spots {
		s := &j.spots[n]
		id := idOfDigits(src[s.from:s.to])
		t.noteEncoded(id, s.kind)
		_ = batch.Add(s.codec, id) // skim has checked its range
	}
	dst := j.dst
	for n := range j.spots {
		s := &j.spots[n]
		dst = append(batch.AppendNext(append(append(dst, src[j.copied:s.from]...), '"')), '"')
		j.copied = s.to
	}
	j.dst, j.spots = dst, j.spots[:0]
}
