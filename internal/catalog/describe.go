package catalog

import (
	"fmt"
	"strings"

	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/target"
)

// The most characters in a summary and in a fact. Either can be built from a
// parameter of a megabyte, and a summary is repeated in every list and notice.
const (
	MaxSummary = 500
	MaxFact    = 10_000
)

// Describe returns the summary and the `show` facts. They only inform, so one
// that fails to evaluate says so and refuses nothing. problems are for the tool's author.
func (c *Call) Describe() (summary string, facts []target.Fact, problems []error) {
	summary, err := c.summary.Text(c.vars)
	if err != nil {
		problems = append(problems, fmt.Errorf("summary: %w", err))
	}
	if summary == "" {
		summary = c.Description
		if resource, _ := c.vars["resource"].(string); resource != "" {
			summary = strings.TrimSuffix(summary, ".") + ": " + resource
		}
	}
	for _, fact := range c.show {
		value, err := fact.value.Text(c.vars)
		if err != nil {
			value = "(not available)"
			problems = append(problems, fmt.Errorf("show.%s: %w", fact.label, err))
		}
		facts = append(facts, target.Fact{Label: fact.label, Value: human.Shorten(value, MaxFact)})
	}
	return human.Shorten(summary, MaxSummary), facts, problems
}
