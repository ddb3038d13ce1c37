package fidelity_test

import "syscall"

// ownGroup lets a process be killed with its children, and ends it even when the test times out.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
