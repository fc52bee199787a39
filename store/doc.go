// Package store defines the two things that opaqueid keeps outside a request, marks and nonces,
// and holds the embedded store for each. Stores on servers are in the packages below it.
package store
