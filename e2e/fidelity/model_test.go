package fidelity_test

import (
	"maps"
	"regexp"
	"strings"
	"time"
)

// The scripted model makes the calls of its task, in order. It knows one thing of Countersign: when it is told
// "Not sent again", it can insist. It never polls.

const (
	notSentAgain = "Not sent again"
	// maxInsists ends a call that is refused however often the model insists.
	maxInsists = 2
)

// insistence says whether the model wants a write of which it is told that an equal one was made.
type insistence bool

const (
	mayInsist    insistence = true
	neverInsists insistence = false
)

var howToInsist = regexp.MustCompile(`countersign_repeat_of set to "(op_\w+)"`)

// bystander is whoever acts while the agents wait for their answers.
type bystander interface {
	// meanwhile is called again and again until all answers have come.
	meanwhile()
	// answered is called when they have.
	answered()
}

type nobody struct{}

func (nobody) meanwhile() {}

func (nobody) answered() {}

// play makes calls side by side, and returns the last answer to each.
func (r *run) play(calls []call, insists insistence, others bystander) []answer {
	answers := r.exchange(calls, others)
	for range maxInsists {
		var again []call
		var places []int
		for i, told := range answers {
			if earlier := told.earlierWrite(); earlier != "" && insists {
				again = append(again, calls[i].insistingOn(earlier))
				places = append(places, i)
			}
		}
		if len(again) == 0 {
			break
		}
		r.insists += len(again)
		for i, told := range r.exchange(again, others) {
			answers[places[i]] = told
		}
	}
	return answers
}

// earlierWrite returns the ID that a "Not sent again" names, or "" for any other answer.
func (a answer) earlierWrite() string {
	matches := howToInsist.FindAllStringSubmatch(a.text, -1)
	if !strings.HasPrefix(a.text, notSentAgain) || len(matches) == 0 {
		return ""
	}
	return matches[len(matches)-1][1]
}

func (c call) insistingOn(earlier string) call {
	c.args = maps.Clone(c.args)
	c.args["countersign_repeat_of"] = earlier
	return c
}

// exchange gives each agent its calls, and waits until each has brought their answers to its model.
func (r *run) exchange(calls []call, others bystander) (answers []answer) {
	made, busy := r.send(calls)
	for deadline := time.Now().Add(r.task.patience()); len(busy) > 0; time.Sleep(20 * time.Millisecond) {
		maps.DeleteFunc(busy, func(a *agent, _ []toolCall) bool { return a.hasAsked() })
		if len(busy) > 0 {
			others.meanwhile()
		}
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting for the answer to %v", calls)
		}
	}
	others.answered()
	for i, call := range calls {
		agent := r.agents[call.user]
		told, err := r.client.answer(agent.request, made[i])
		must(r.t, err)
		answers = append(answers, r.normalize(told, agent))
	}
	return answers
}

// send has the models reply with these calls. It returns them as they were made, in order and by agent.
func (r *run) send(calls []call) (made []toolCall, byAgent map[*agent][]toolCall) {
	byAgent = map[*agent][]toolCall{}
	for _, call := range calls {
		agent := r.agents[call.user]
		toolCall := agent.newCall(call.tool, r.fillIn(call.args))
		made = append(made, toolCall)
		byAgent[agent] = append(byAgent[agent], toolCall)
	}
	for agent, own := range byAgent {
		agent.reply(own)
	}
	return made, byAgent
}
