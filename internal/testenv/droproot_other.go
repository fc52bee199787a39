//go:build !unix

package testenv

import (
	"syscall"
	"testing"
)

func dropRoot(testing.TB, string) *syscall.SysProcAttr { return nil }
