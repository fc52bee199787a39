// Package storetest holds the conformance suites that every store passes. Run them on a store of your own.
package storetest
