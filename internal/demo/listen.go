package demo

import (
	"cmp"
	"fmt"
	"net"
)

const anyPort = "127.0.0.1:0"

// Listen opens the console's port. It refuses an address that is not loopback, since the demo's
// sign-in asks for no password. Without an address it takes preferred, or a free port if that is taken.
func Listen(addr, preferred string) (net.Listener, error) {
	wanted := cmp.Or(addr, preferred)
	if err := checkLoopback(wanted); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", wanted)
	if err != nil && addr == "" {
		return net.Listen("tcp", anyPort)
	}
	return listener, err
}

// FreePort returns a port on loopback for the private PostgreSQL, at which the shop's relay reaches it.
func FreePort() (int, error) {
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func checkLoopback(addr string) error {
	host, _, err := net.SplitHostPort(addr)
	if err != nil {
		return fmt.Errorf("cannot listen on %q: give HOST:PORT, such as 127.0.0.1:8080", addr)
	}
	if host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return fmt.Errorf("cannot listen on %q: anyone who reaches the demo can sign in, so it needs a loopback address such as 127.0.0.1:8080", addr)
	}
	return nil
}
