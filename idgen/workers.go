package idgen

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Range is the worker numbers from First to Last, both included.
type Range struct{ First, Last int }

func (r Range) size() int { return r.Last - r.First + 1 }

// endsInAddress matches a node's name such as ip-10-0-1-7, which a pod on the host's network has for its own.
var endsInAddress = regexp.MustCompile(`(^|-)\d{1,3}(-\d{1,3}){3}$`)

// StatefulSetOrdinal returns the number that ends the name of a Kubernetes StatefulSet's pod: 3 for "orders-3".
// The name is the pod's host name, and may have a domain after it.
func StatefulSetOrdinal(podName string) (int, error) {
	name, _, _ := strings.Cut(strings.TrimSpace(podName), ".")
	if endsInAddress.MatchString(name) {
		return 0, fmt.Errorf("idgen: %.80q is named after an IP address, whose last part is not unique; use the name of a StatefulSet's pod", podName)
	}
	dash := strings.LastIndexByte(name, '-')
	ordinal, err := strconv.ParseUint(name[dash+1:], 10, 30)
	if dash < 1 || err != nil {
		return 0, fmt.Errorf("idgen: %.80q is not the name of a StatefulSet's pod, such as orders-3", podName)
	}
	return int(ordinal), nil
}

// pool is the worker numbers that a generator may take.
type pool []Range

func (p pool) without(gap Range) (rest pool) {
	for _, r := range p {
		rest = append(rest, Range{r.First, min(r.Last, gap.First-1)}, Range{max(r.First, gap.Last+1), r.Last})
	}
	return slices.DeleteFunc(rest, func(r Range) bool { return r.size() <= 0 })
}

// from yields each number once, starting at an offset and wrapping round.
func (p pool) from(offset uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		var size uint64
		for _, r := range p {
			size += uint64(r.size())
		}
		for i := range size {
			if !yield(p.at(int((offset%size + i) % size))) {
				return
			}
		}
	}
}

func (p pool) at(index int) int {
	for ; index >= p[0].size(); p = p[1:] {
		index -= p[0].size()
	}
	return p[0].First + index
}

// workerPool checks the configuration's worker numbers against a layout that has count of them.
func (c *SnowflakeConfig) workerPool(count int, errs *mistakes) pool {
	for _, r := range slices.Concat(c.Pool, c.Reserved) {
		if r.First < 0 || r.Last < r.First || r.Last >= count {
			errs.add("worker numbers %d to %d are not a range within the layout's 0 to %d", r.First, r.Last, count-1)
		}
	}
	var free pool
	for _, r := range c.Pool {
		free = append(free.without(r), r)
	}
	if c.Worker == nil && len(c.Pool) == 0 {
		free = pool{{0, count - 1}}
	}
	for _, r := range c.Reserved {
		free = free.without(r)
		if c.Worker != nil && r.First <= *c.Worker && *c.Worker <= r.Last {
			errs.add("worker number %d is reserved", *c.Worker)
		}
	}
	if c.Worker != nil {
		errs.between("the worker number", *c.Worker, 0, count-1)
		return free.without(Range{*c.Worker, *c.Worker})
	}
	if len(free) == 0 {
		errs.add("Reserved leaves no worker number in the pool")
	}
	return free
}
