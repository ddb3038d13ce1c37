package main

import (
	"io"
	"net"
	"sync/atomic"
)

// relay stands between an engine and PostgreSQL. It counts a round trip whenever a client speaks after the server has.
type relay struct {
	net.Listener
	roundTrips atomic.Int64
}

func startRelay(server string) (*relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &relay{Listener: listener}
	go func() {
		for {
			client, err := r.Accept()
			if err != nil {
				return
			}
			go r.serve(client, server)
		}
	}()
	return r, nil
}

func (r *relay) serve(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	var answered atomic.Bool
	go func() {
		defer client.Close()
		_, _ = io.Copy(client, io.TeeReader(server, onWrite(func() { answered.Store(true) })))
	}()
	_, _ = io.Copy(server, io.TeeReader(client, onWrite(func() {
		if answered.Swap(false) {
			r.roundTrips.Add(1)
		}
	})))
}

// onWrite is a writer that discards the bytes.
type onWrite func()

func (f onWrite) Write(data []byte) (int, error) {
	f()
	return len(data), nil
}
