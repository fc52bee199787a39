// Package await gives a context to calls that take none, or that read past its deadline.
package await

import "context"

// Do returns when work does or ctx ends. What work writes may be read only if Do returns nil.
func Do(ctx context.Context, work func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
