//go:build !linux

package fidelity_test

import (
	"errors"
	"os/exec"
	"syscall"
)

var errNotLinux = errors.New("only Linux has network namespaces")

func startInNamespace(*exec.Cmd) error { return errNotLinux }

func raiseLoopback() error { return errNotLinux }

func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
