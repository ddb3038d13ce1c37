package lifecycle

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
)

// Job is a write that the target has accepted, and reports on when it is asked.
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
func (o *Brief) HasJob() bool { return o.Doubt != nil && o.Doubt.Job.Accepted != nil }

// InProgress reports whether that job was running at the last poll, and is not overdue.
func (o *Brief) InProgress() bool {
	return o.State == Unknown && o.HasJob() && !o.Doubt.Job.Unreadable && !o.Doubt.NeedsOperator
}

// followJob keeps the job, if the answer to the attempt with that number names one.
func (c *Change) followJob(number int, answer target.Answer, tool *target.Tool) {
	if answer.Job != nil && tool != nil {
		c.Doubt.Rounds = 0
		c.Doubt.Job = Job{
			Accepted: answer.Job, Attempt: number,
			Until: c.Now.Add(pollFor(tool)), NotBefore: c.Now.Add(answer.RetryAfter),
		}
	}
}

// pollFor is how long a job is followed before an operator is asked. It is 0 if the tool has no `poll` any more.
func pollFor(tool *target.Tool) time.Duration {
	if tool.Poll == nil {
		return 0
	}
	return tool.Poll.For
}

// applyPoll takes any report but that the job is done. A job that has failed may end the operation.
func (c *Change) applyPoll(report target.Answer) {
	job := &c.Doubt.Job
	e := event{evidence: Evidence{Detail: cmp.Or(report.Message, report.Problem), Reply: report.Excerpt}}
	if report.Outcome == target.Refused {
		c.jobFailed(report, e.as(msg.KindJobFailed).then(msg.JobFailed))
		return
	}
	isNews := job.Polls == 0 || job.Unreadable == report.Accepted
	shouldLog := c.Doubt.Asked || isNews && job.Polls <= loggedLookups
	if shouldLog && report.Accepted {
		c.log(e.as(msg.KindJobRunning).then(msg.JobRunning))
	} else if shouldLog {
		c.log(e.as(msg.KindJobUnreadable).then(msg.JobUnreadable))
	}
	job.Polls++
	job.Unreadable = !report.Accepted
	job.LastPollAt, job.NotBefore = c.Now, c.Now.Add(report.RetryAfter)
}

func (c *Change) jobFailed(report target.Answer, e event) {
	number := c.Doubt.Job.Attempt
	if !c.isOnlyAttemptInDoubt(number) {
		c.log(e.then(msg.SaysNothingOfEarlier))
		c.Doubt.Job = Job{}
		return
	}
	c.Attempts[number-1].Outcome = target.Refused
	c.move(OnJobFailed, e)
	if c.State == Failed {
		report.Status = 0 // It is the poll's status, not the write's.
		c.setRefusal(report)
	}
}

func (o *Brief) isOnlyAttemptInDoubt(number int) bool {
	for i, a := range o.Attempts {
		mayHaveLanded := a.Accepted || a.Outcome == target.Unknown && !a.StartedAt.Before(o.DoubtEndedAt)
		if i+1 != number && a.Revision == o.RevisionNumber && mayHaveLanded {
			return false
		}
	}
	return true
}

func (c *Change) jobDone(report target.Answer) {
	e := event{kind: msg.KindJobDone, evidence: Evidence{Detail: report.Problem, Reply: report.Excerpt}}
	c.succeed(report.Result, e.then(msg.JobDone), !c.State.Sent())
}

// planPoll sets when the job is next polled, and calls an operator once it is overdue. Polls go on after that.
func (c *Change) planPoll(tool *target.Tool) {
	if c.Now.Before(c.Doubt.Job.Until) {
		c.Doubt.NeedsOperator = false
	} else {
		c.callOperator(msg.JobOverdue)
	}
	c.planNextRound(tool)
	c.DueAt = latest(c.DueAt, c.Doubt.Job.NotBefore)
}
