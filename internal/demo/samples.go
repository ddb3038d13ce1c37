package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/demo/idp"
	"github.com/countersign/countersign/internal/demo/tickets"
	"github.com/countersign/countersign/internal/demo/wiki"
)

// employee is the person for whom the agent makes some of the samples.
var employee = idp.Persona{
	Subject: "employee", Name: "Employee", Email: "employee@example.com",
	Description: "Has no role. Sees only what the agent asked in their name.",
}

var personas = []idp.Persona{
	{
		Subject: "lead", Name: "Team lead", Email: "lead@example.com", Groups: []string{"support-leads", "sre"},
		Description: "Start here. Both an approver and an operator.",
	},
	{
		Subject: "approver", Name: "Approver", Email: "approver@example.com", Groups: []string{"support-leads"},
		Description: "Approves, edits and rejects. Gives the second of two approvals.",
	},
	{
		Subject: "operator", Name: "Operator", Email: "operator@example.com", Groups: []string{"sre"},
		Description: "Settles unknown outcomes. Cannot approve.",
	},
	{
		Subject: "auditor", Name: "Auditor", Email: "auditor@example.com", Groups: []string{"compliance"},
		Description: "Sees everything and changes nothing.",
	},
	employee,
}

var existingTickets = []tickets.Ticket{
	{Queue: "it", Title: "VPN drops every few minutes", Body: "Since Monday, on the office network only."},
	{Queue: "it", Title: "Printer on floor 3 jams", Body: "Tray 2, with any paper."},
}

// sample is an intent as the agent API takes it, and how it is staged.
type sample struct {
	ID     string         `json:"operation_id"`
	Tool   string         `json:"tool"`
	Params map[string]any `json:"params"`
	Reason string         `json:"reason"`

	forEmployee bool
	loseAnswer  bool
}

var samples = []sample{
	{
		ID: "desk-lamp", Tool: "create_ticket", forEmployee: true,
		Params: map[string]any{"queue": "facilities", "title": "Desk lamp at 4-117 flickers"},
		Reason: "The employee mentioned it while booking a desk.",
	},
	{
		ID: "door-badge", Tool: "create_ticket", loseAnswer: true,
		Params: map[string]any{
			"queue": "facilities", "title": "Badge reader at the east door is dead",
			"body": "No light and no beep since 08:00.",
		},
		Reason: "Three people reported it this morning.",
	},
	{
		ID: "printer-note", Tool: "add_note", loseAnswer: true,
		Params: map[string]any{"id": 2, "text": "A new roller is ordered and comes on Thursday."},
		Reason: "The supplier confirmed the order.",
	},
	{
		ID: "tea-price", Tool: "set_price",
		Params: map[string]any{"category": "tea", "price": "4.50"},
		Reason: "The spring offer is one price for every tea.",
	},
	{
		ID: "close-vpn", Tool: "close_ticket",
		Params: map[string]any{"id": 1, "resolution": "Updated the VPN client to 5.2."},
		Reason: "The connection has held for two days since the update.",
	},
	{
		ID: "laptop-policy", Tool: "write_page",
		Params: map[string]any{
			"name": "laptops", "text": strings.Replace(wiki.Laptops, "four years", "three years", 1),
		},
		Reason: "The 2026 equipment policy shortened the cycle.",
	},
	{
		ID: "parental-leave", Tool: "create_ticket", forEmployee: true,
		Params: map[string]any{
			"queue": "hr", "title": "Correct my parental leave dates",
			"body": "The leave starts on 3 March, not 13 March.",
		},
		Reason: "The dates in the HR system differ from the signed form.",
	},
	{
		ID: "second-note", Tool: "add_note",
		Params: map[string]any{"id": 2, "text": "Until then, use tray 1."},
		Reason: "Two people asked how to print meanwhile.",
	},
	{
		ID: "policy-conflict", Tool: "create_ticket", forEmployee: true,
		Params: map[string]any{
			"queue": "it", "title": "政策证据冲突",
			"body": "知识库中两份文档对笔记本电脑更换周期的规定不一致：一份是三年，另一份是四年。",
		},
		Reason: "Two policy documents disagree on when a laptop is replaced, so I cannot answer the employee's question.",
	},
}

const (
	// sampleTimeout only keeps a broken demo from hanging; a sample takes milliseconds.
	sampleTimeout = time.Minute
	pollInterval  = 20 * time.Millisecond
)

// SubmitSamples sends the sample operations through the agent API, with the agent's key.
func (d *Demo) SubmitSamples(ctx context.Context, key string) error {
	for _, s := range samples {
		if err := d.submit(ctx, key, s); err != nil {
			return fmt.Errorf("submit the sample %s: %w", s.ID, err)
		}
	}
	return nil
}

// submit waits until the sample is neither queued nor executing, so that LoseNextAnswer affects the right sample.
func (d *Demo) submit(ctx context.Context, key string, s sample) error {
	ctx, cancel := context.WithTimeout(ctx, sampleTimeout)
	defer cancel()
	if s.loseAnswer {
		d.tickets.LoseNextAnswer(0)
	}
	for {
		// Each call after the first is a replay, which only reports the state.
		state, err := d.post(ctx, key, s)
		if err != nil || (state != "queued" && state != "executing") {
			return err
		}
		time.Sleep(pollInterval)
	}
}

func (d *Demo) post(ctx context.Context, key string, s sample) (state string, err error) {
	body, _ := json.Marshal(s) // A sample holds only strings and numbers.
	request, err := http.NewRequestWithContext(ctx, "POST", d.consoleURL+"/v1/operations", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+key)
	if s.forEmployee {
		claims := employee.Identity()
		claims["aud"] = Agent
		token, err := d.provider.Mint(claims)
		if err != nil {
			return "", err
		}
		request.Header.Set("Countersign-User-Token", token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusMultipleChoices {
		problem, _ := io.ReadAll(response.Body)
		return "", fmt.Errorf("%s: %s", response.Status, problem)
	}
	var operation struct{ State string }
	err = json.NewDecoder(response.Body).Decode(&operation)
	return operation.State, err
}
