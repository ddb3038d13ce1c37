// Package lifecycle has the rules of an operation's life. It has no context, SQL, clock or network: the time is
// Operation.Now, and what a target said is an argument.
//
// A transition is a function that takes an Operation, leaves it as it is, and returns a Change for package store to
// commit. A nil Change means that there is nothing to store. Each feature has one file, with its fields and its rules.
// A nil tool is one that has been removed from the configuration.
//
// Where to read each promise:
//
//  1. No write without authority: review.go applies the checks again, and begin.go is the only way to an attempt.
//     delegation.go applies grants and covers, and release.go asks for a new approval after a restore.
//     egress.go keeps what the rule on egress has found.
//  2. What was approved is what is sent: revision.go binds the content, and decide.go counts approvals of that digest.
//  3. One intent has at most one effect: recovery.go says when a resend is safe, and proof.go when absence is proven.
//     equal.go and businesskey.go recognize an intent without its ID. restore.go keeps this true after a restore.
//  4. The state claims only what is known: state.go is the table, and answer.go maps outcomes onto it.
//  5. Nothing acknowledged is lost: change.go keeps each change together with its events.
package lifecycle
