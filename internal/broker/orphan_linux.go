package broker

import "syscall"

// withParent ends a broker whose test has panicked or timed out, and so runs no clean-up.
func withParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
