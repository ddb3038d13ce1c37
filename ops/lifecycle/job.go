package lifecycle

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

const kindJobDone, kindJobFailed = "job_done", "job_failed"

// Job is a write that the target has accepted, and reports on when it is asked. Its JSON is stored.
type Job struct {
	// Accepted is the reply that accepted it, and Attempt the number of the attempt that got it, from 1.
	Accepted jsontext.Value `json:"accepted"`
	Attempt  int            `json:"attempt"`
	// Until is when an operator is asked.
	Until      time.Time `json:"until"`
	Polls      int       `json:"polls,omitzero"`
	LastPollAt time.Time `json:"last_poll_at,omitzero"`
	// Unreadable is set if the last poll said nothing about the job.
	Unreadable bool `json:"unreadable,omitzero"`
	// NotBefore is when the job's own Retry-After ends.
	NotBefore time.Time `json:"not_before,omitzero"`
}

// HasJob reports whether the outcome is unknown because the target took the write as a job.
func (o *Operation) HasJob() bool { return o.Doubt != nil && o.Doubt.Job.Accepted != nil }

// InProgress reports whether that job was under way when the target last spoke, and has not outrun its time.
func (o *Operation) InProgress() bool {
	return o.State == Unknown && o.HasJob() && !o.Doubt.Job.Unreadable && !o.Doubt.NeedsOperator
}

// followJob keeps the job, if the answer to the attempt with that number names one. The operation is in doubt.
func (c *Change) followJob(number int, answer target.Answer, tool *Tool) {
	if answer.Job != nil && tool != nil {
		c.Doubt.Job = Job{Accepted: answer.Job, Attempt: number, Until: c.Now.Add(tool.PollFor), NotBefore: c.Now.Add(answer.RetryAfter)}
		c.Doubt.Rounds = 0
	}
}

// applyPoll takes a report that does not say that the job is done. It reports whether that has ended the operation.
func (c *Change) applyPoll(report target.Answer) (hasEnded bool) {
	job, e := &c.Doubt.Job, event{evidence: Evidence{Detail: cmp.Or(report.Message, report.Problem), Reply: report.Excerpt}}
	switch {
	case report.Outcome == target.Refused && c.onlyDoubtIs(job.Attempt):
		c.Attempts[job.Attempt-1].Outcome, report.Status = target.Refused, 0
		c.move(OnJobFailed, e.as(kindJobFailed).then(msg.JobFailed))
		if c.State == Failed {
			c.setRefusal(report)
		}
		return true
	case report.Outcome == target.Refused:
		c.log(e.as(kindJobFailed).then(msg.JobFailed).then(msg.SaysNothingOfEarlier))
		*job = Job{}
		return false
	case job.Polls > 0 && job.Unreadable != report.Accepted && !c.Doubt.Asked, job.Polls > loggedLookups && !c.Doubt.Asked:
		// Not logged, unless an operator asked: this poll says what the last did, or there have been too many.
	case report.Accepted:
		c.log(e.as("job_running").then(msg.JobRunning))
	default:
		c.log(e.as("job_unreadable").then(msg.JobUnreadable))
	}
	job.Polls++
	job.LastPollAt, job.Unreadable, job.NotBefore = c.Now, !report.Accepted, c.Now.Add(report.RetryAfter)
	return false
}

// onlyDoubtIs reports whether no other attempt than the one with that number may have landed.
func (o *Operation) onlyDoubtIs(number int) bool {
	for i, a := range o.Attempts {
		mayHaveLanded := a.Accepted || a.Outcome == target.Unknown && !a.StartedAt.Before(o.DoubtEndedAt)
		if i+1 != number && a.Revision == o.RevisionNumber && mayHaveLanded {
			return false
		}
	}
	return true
}

func (c *Change) jobDone(report target.Answer) {
	c.succeed(report.Result, event{kind: kindJobDone, message: msg.JobDone, evidence: Evidence{Detail: report.Problem, Reply: report.Excerpt}}, !c.State.Sent())
}

// planPoll sets when the job is next asked about, and calls an operator once its time is over. Polls go on after that.
func (c *Change) planPoll(tool *Tool) {
	job := c.Doubt.Job
	wait := backoffCeiling(tool.Backoff, c.Doubt.Rounds)
	if c.Now.Before(job.Until) {
		c.Doubt.NeedsOperator = false
	} else {
		c.callOperator(msg.JobOverdue)
		wait = max(wait, min(c.Now.Sub(c.Since)/2, slowestLookup))
	}
	c.dueAfter(wait/2 + jitter(wait/2))
	c.DueAt = latest(c.DueAt, job.NotBefore)
}
