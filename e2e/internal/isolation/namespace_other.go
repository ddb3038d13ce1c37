//go:build !linux

package isolation

import (
	"errors"
	"os/exec"
)

var errNotLinux = errors.New("only Linux has network namespaces")

func startInNamespace(*exec.Cmd) error { return errNotLinux }

func raiseLoopback() error { return errNotLinux }
