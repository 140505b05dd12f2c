//go:build !linux

package broker

import "syscall"

func withParent() *syscall.SysProcAttr { return nil }
