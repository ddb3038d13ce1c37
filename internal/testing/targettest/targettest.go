// Package targettest is the conformance suite for target.Client. Every kind of
// target runs it against a real stand-in for the system that the kind talks to:
//
//	func TestConformance(t *testing.T) { targettest.Run(t, newFixture) }
//
// The suite knows no protocol. It tells the stand-in how to behave, calls the
// client, and compares the client's report with what the stand-in counted.
package targettest

import (
	"testing"
	"time"

	"github.com/countersign/countersign/internal/target"
)

// Mode is how a System treats the requests that it gets.
type Mode string

// The modes. A System starts in Answer.
const (
	// Answer carries out each request, and replies that it succeeded.
	Answer Mode = "answer"
	// Unreachable lets no connection be made. The suite sets it only before the client's first use.
	Unreachable Mode = "unreachable"
	// LoseAnswer carries out each request, and then drops the connection without replying.
	LoseAnswer Mode = "lose_answer"
	// Hang carries out each request, and never replies.
	Hang Mode = "hang"
	// EchoCredential is Answer, with the credential in the data of each reply: the
	// write's result, the bound object, and every item of a lookup.
	EchoCredential Mode = "echo_credential"
	// Fail carries out nothing, and replies with an internal error that quotes the credential.
	Fail Mode = "fail"
)

// System is a stand-in for a target. Its methods must be safe for concurrent use.
type System interface {
	SetMode(Mode)
	// Requests counts the writes, object reads and lookups that have arrived, whatever
	// became of them. What a client sends only to open a connection does not count.
	Requests() int
	// Objects counts the writes that were applied. The system must ignore
	// idempotency keys, so that a repeated write shows as a second object.
	Objects() int
	// Connections counts the client's open connections, or its running child processes.
	Connections() int
}

// Options is how the suite wants a fixture to be configured.
type Options struct {
	// Credential is the secret that the client presents to the system.
	Credential string
	// Timeout is the target's timeout.
	Timeout time.Duration
	// IdempotencyKey asks for a tool that declares idempotency, if the kind has that.
	// Some libraries take such a key as permission to retry.
	IdempotencyKey bool
}

// Fixture is a new, empty System, and a client for it that has not been used.
type Fixture struct {
	System System
	Client target.Client
	// Call applies a write tool to the operation with that marker. The tool binds an
	// object that exists, stores the marker, and has a conclusive lookup that matches on it.
	Call func(marker string) target.Call
}

// NewFixture starts a fixture, and stops its System with t.Cleanup. The suite closes the Client.
type NewFixture func(t testing.TB, options Options) Fixture

// Run runs each check as a parallel subtest, on fixtures of its own.
func Run(t *testing.T, newFixture NewFixture) {
	for name, check := range checks {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, newFixture)
		})
	}
}
