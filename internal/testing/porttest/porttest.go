// Package porttest finds loopback ports for the servers that tests start as other processes.
package porttest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"syscall"
)

// These ports lie below the range from which the kernel hands out ports, so no outgoing connection
// or listener on port 0 takes one before the server binds it, or while the server restarts.
const (
	firstPort  = 12000
	blockSize  = 50
	blockCount = 400
)

// allocator hands out ports from blocks that it has reserved. It reserves a block by listening on
// its first port, which keeps other processes out until this one ends, however it ends.
type allocator struct {
	mu           sync.Mutex
	reservations []net.Listener // kept so that the garbage collector does not close them
	next, end    int
}

var ports allocator

// Free returns a loopback port on which nothing listens. No other call returns it, in this process
// or in another, for as long as this process runs.
func Free() (int, error) { return ports.free() }

func (a *allocator) free() (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for a.next < a.end || a.reserveBlock() {
		port := a.next
		a.next++
		if listener, err := listen(port); err == nil {
			return port, listener.Close()
		}
	}
	return 0, errors.New("found no free port")
}

func (a *allocator) reserveBlock() bool {
	for _, block := range rand.Perm(blockCount) {
		start := firstPort + block*blockSize
		if listener, err := listen(start); err == nil {
			a.reservations = append(a.reservations, listener)
			a.next, a.end = start+1, start+blockSize
			return true
		}
	}
	return false
}

func listen(port int) (net.Listener, error) {
	return Listen(fmt.Sprint("127.0.0.1:", port))
}

// Listen is net.Listen for an address that must be free again as soon as Close returns.
func Listen(address string) (net.Listener, error) {
	plain, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	return freeing{plain.(*net.TCPListener)}, nil
}

// freeing is a listener that frees its port at once.
type freeing struct{ *net.TCPListener }

// Close shuts the socket down first. A program that another test is just starting holds a copy of it
// between fork and exec, and that copy would go on listening.
func (l freeing) Close() error {
	if socket, err := l.SyscallConn(); err == nil {
		_ = socket.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_RDWR) })
	}
	return l.TCPListener.Close()
}
