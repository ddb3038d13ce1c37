package auditlog

import (
	"context"

	"github.com/countersign/countersign/internal/i18n"
)

// eventKinds lists the kinds of event in the order of an operation's life, and then those of streams.
// In English each label is the kind itself, with spaces, so what a page shows can be typed into an address.
func eventKinds(l *i18n.Locale) [][2]string {
	return [][2]string{
		{"submitted", l.T("Submitted")},
		{"amended", l.T("Amended")},
		{"edited", l.T("Edited")},
		{"object_changed", l.T("Object changed")},
		{"request_changed", l.T("Request changed")},
		{"rule_changed", l.T("Rule changed")},
		{"rule_updated", l.T("Rule updated")},
		{"twin_in_doubt", l.T("Twin in doubt")},
		{"cap_exceeded", l.T("Cap exceeded")},
		{"may_be_replay", l.T("May be replay")},
		{"escalated", l.T("Escalated")},
		{"approved", l.T("Approved")},
		{"grant_given", l.T("Grant given")},
		{"grant_used", l.T("Grant used")},
		{"approval_voided", l.T("Approval voided")},
		{"rejected", l.T("Rejected")},
		{"denied", l.T("Denied")},
		{"expired", l.T("Expired")},
		{"cancel_requested", l.T("Cancel requested")},
		{"cancelled", l.T("Cancelled")},
		{"budget_spent", l.T("Budget spent")},
		{"predecessor_succeeded", l.T("Predecessor succeeded")},
		{"send_postponed", l.T("Send postponed")},
		{"attempt_started", l.T("Attempt started")},
		{"attempt_applied", l.T("Attempt applied")},
		{"attempt_refused", l.T("Attempt refused")},
		{"attempt_not_sent", l.T("Attempt not sent")},
		{"attempt_retry", l.T("Attempt retry")},
		{"attempt_stale", l.T("Attempt stale")},
		{"attempt_unknown", l.T("Attempt unknown")},
		{"attempt_errored", l.T("Attempt errored")},
		{"condition_refused", l.T("Condition refused")},
		{"lease_lapsed", l.T("Lease lapsed")},
		{"late_answer", l.T("Late answer")},
		{"corrected", l.T("Corrected")},
		{"job_running", l.T("Job running")},
		{"job_unreadable", l.T("Job unreadable")},
		{"job_done", l.T("Job done")},
		{"job_failed", l.T("Job failed")},
		{"lookup_hit", l.T("Lookup hit")},
		{"lookup_miss", l.T("Lookup miss")},
		{"lookup_inconclusive", l.T("Lookup inconclusive")},
		{"absence_proven", l.T("Absence proven")},
		{"duplicate_found", l.T("Duplicate found")},
		{"forgotten", l.T("Forgotten")},
		{"went_on", l.T("Went on")},
		{"needs_operator", l.T("Needs operator")},
		{"reconcile_requested", l.T("Reconcile requested")},
		{"settled", l.T("Settled")},
		{"send_again", l.T("Send again")},
		{"confirmed", l.T("Confirmed")},
		{"not_confirmed", l.T("Not confirmed")},
		{"unchecked", l.T("Unchecked")},
		{"undo_asked", l.T("Undo asked")},
		{"key_freed", l.T("Key freed")},
		{"erased", l.T("Erased")},
		{"run_cancelled", l.T("Run cancelled")},
		{"paused", l.T("Paused")},
		{"resumed", l.T("Resumed")},
		{"hold_lifted", l.T("Hold lifted")},
		{"grant_revoked", l.T("Grant revoked")},
		{"cover_given", l.T("Cover given")},
		{"cover_confirmed", l.T("Cover confirmed")},
		{"cover_ended", l.T("Cover ended")},
		{"incident_opened", l.T("Incident opened")},
		{"incident_closed", l.T("Incident closed")},
		{"nothing_lost", l.T("Nothing lost")},
		{"failed_over", l.T("Failed over")},
		{"archived", l.T("Archived")},
		{"reloaded", l.T("Reloaded")},
		{"tokens_forgotten", l.T("Tokens forgotten")},
		{"refused", l.T("Refused")},
		{"refusals_counted", l.T("Refusals counted")},
		{"link_created", l.T("Link created")},
		{"signed_in", l.T("Signed in")},
		{"signed_out", l.T("Signed out")},
		{"not_vouched_for", l.T("Not vouched for")},
		{"key_created", l.T("Key created")},
		{"key_revoked", l.T("Key revoked")},
	}
}

func eventKindNames(ctx context.Context) (names []string) {
	for _, kind := range eventKinds(i18n.From(ctx)) {
		names = append(names, kind[0])
	}
	return names
}

// eventKindLabel leaves a kind that only a newer version knows as it is.
func eventKindLabel(ctx context.Context, name string) string {
	for _, kind := range eventKinds(i18n.From(ctx)) {
		if kind[0] == name {
			return kind[1]
		}
	}
	return name
}
