package idgen

import (
	"fmt"
	"regexp"
	"time"

	"github.com/opaqueid/opaqueid/store"
)

var validTag = regexp.MustCompile(`^[a-z0-9_.-]{1,64}$`)

// mistakes gathers all that is wrong with a configuration.
type mistakes []error

func (m *mistakes) add(format string, args ...any) {
	*m = append(*m, fmt.Errorf("idgen: "+format, args...))
}

func (m *mistakes) between(name string, value, least, most int) {
	if value < least || value > most {
		m.add("%s is %d, and must be from %d to %d", name, value, least, most)
	}
}

func (m *mistakes) store(marks store.Marks, timeout time.Duration) {
	if marks == nil {
		m.add("Store is nil; store.NewDir gives the embedded one")
	}
	if timeout < 0 {
		m.add("StoreTimeout is %v, and must not be negative", timeout)
	}
}

func (m *mistakes) tag(tag string) {
	if !validTag.MatchString(tag) {
		m.add("the tag %.80q must be 1 to 64 of a-z, 0-9, _ . and -", tag)
	}
}
