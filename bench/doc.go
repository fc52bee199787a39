// Package bench times opaqueid beside its peers. It is a module of its own so that the peers stay out of
// the library's go.mod. docs/performance.md gives the method and the figures.
package bench
