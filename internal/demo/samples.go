package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// sample is an intent as the agent API takes it, and how it is staged.
type sample struct {
	ID     string `json:"operation_id"`
	Tool   string `json:"tool"`
	Params params `json:"params"`
	Reason string `json:"reason"`
	Run    string `json:"run,omitempty"`
	After  string `json:"after,omitempty"`

	forClerk   bool
	loseAnswer bool
}

type params map[string]any

const (
	// sampleTimeout only keeps a broken demo from hanging; a sample takes milliseconds.
	sampleTimeout = time.Minute
	pollInterval  = 20 * time.Millisecond
)

// SubmitSamples sends the sample operations through the agent API, with the agent's key.
func (d *Demo) SubmitSamples(ctx context.Context, key string) error {
	var failures []error
	for _, s := range story(d.language.T) {
		if err := d.submit(ctx, key, s); err != nil {
			failures = append(failures, fmt.Errorf("submit the sample %s: %w", s.ID, err))
		}
	}
	return errors.Join(failures...)
}

// submit waits until the sample is neither queued nor executing, so that LoseNextAnswer affects the right sample.
func (d *Demo) submit(ctx context.Context, key string, s sample) error {
	ctx, cancel := context.WithTimeout(ctx, sampleTimeout)
	defer cancel()
	if s.loseAnswer {
		d.desk.LoseNextAnswer(0)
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
	if s.forClerk {
		claims := clerk.Identity()
		claims["aud"], claims["name"] = Agent, d.language.T(clerk.Name)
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
