package demo

import (
	"testing"
)

func TestOnlyLoopbackAddressesPass(t *testing.T) {
	for addr, want := range map[string]bool{
		"127.0.0.1:8080": true, "localhost:8080": true, "[::1]:8080": true,
		":8080": false, "0.0.0.0:8080": false, "[::]:8080": false, "192.0.2.1:8080": false, "example.com:8080": false, "8080": false,
	} {
		if err := checkLoopback(addr); (err == nil) != want {
			t.Errorf("%s: %v", addr, err)
		}
	}
}

func TestTakenPortIsReplacedOnlyIfNobodyAskedForIt(t *testing.T) {
	taken, err := Listen(anyPort, "")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = taken.Close() }()

	if _, err := Listen(taken.Addr().String(), anyPort); err == nil {
		t.Error("a port that was asked for was replaced")
	}
	other, err := Listen("", taken.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	_ = other.Close()
}
