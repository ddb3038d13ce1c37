package isolation

import (
	"os"
	"os/exec"
	"syscall"
	"unsafe"
)

const capNetAdmin = 12

// startInNamespace starts a command in a new network namespace. An ordinary user may make one only inside a user
// namespace. There the user keeps their own ID, since PostgreSQL refuses to be root, and gains one right: to
// configure the new network.
func startInNamespace(cmd *exec.Cmd) error {
	attributes := &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if user, group := os.Geteuid(), os.Getegid(); user != 0 {
		attributes.Cloneflags |= syscall.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: user, HostID: user, Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: group, HostID: group, Size: 1}}
		attributes.AmbientCaps = []uintptr{capNetAdmin}
	}
	cmd.SysProcAttr = attributes
	return cmd.Start()
}

// raiseLoopback is `ip link set lo up`. In a new namespace, loopback is down.
func raiseLoopback() error {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer func() { _ = syscall.Close(socket) }()

	// This is the kernel's struct ifreq.
	request := struct {
		name  [syscall.IFNAMSIZ]byte
		flags uint16
		_     [22]byte
	}{name: [syscall.IFNAMSIZ]byte{'l', 'o'}, flags: syscall.IFF_UP}
	_, _, errno := syscall.Syscall(
		syscall.SYS_IOCTL, uintptr(socket), syscall.SIOCSIFFLAGS, uintptr(unsafe.Pointer(&request)))
	if errno != 0 {
		return errno
	}
	return nil
}
