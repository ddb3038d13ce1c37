package catalog

import (
	"errors"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/schema"
)

type (
	// Schema is a tool's parameter schema.
	Schema = schema.Schema
	// Param describes one top-level parameter, for a page or a form.
	Param = schema.Param
)

// Validate checks the parameters against the schema. A timeout refuses a new submission.
// For a stored operation it gives fault.Unavailable instead: the machine may only have been
// busy, and a refusal would deny the operation for good.
func (c *Call) Validate() error {
	err := c.Schema.Validate(c.vars["params"])
	if c.Input.IsStored && errors.Is(err, schema.ErrTimedOut) {
		return fault.New(fault.Unavailable, msg.SchemaTimedOut).After(5 * time.Second)
	}
	return err
}
