package mcpconn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/countersign/countersign/internal/target"
)

// relistAfter is how long a session trusts a list of tools. A remote server can get a new release with no new session.
const relistAfter = time.Minute

// ErrToolWrites refuses a call with MustOnlyRead. Nothing was sent.
var ErrToolWrites = errors.New("the server says that this tool writes")

// writingTools names the tools that a server said write, when it was last asked.
type writingTools struct {
	names    map[string]bool
	listedAt time.Time
}

// Writes reports whether the server says that the tool changes something. Some SDKs leave out a readOnlyHint that is false.
func (t Tool) Writes() bool {
	if hint := t.Annotations.ReadOnly; hint != nil {
		return !*hint
	}
	return t.Annotations.Destructive != nil && *t.Annotations.Destructive
}

// checkOnlyReads returns ErrToolWrites if the server says that the tool writes, and another error if it cannot be asked.
func (s *session) checkOnlyReads(ctx context.Context, tool string) (err error) {
	writing := s.writing.Load()
	if writing == nil || time.Since(writing.listedAt) > relistAfter {
		writing, err = s.listWritingTools(ctx)
		if err != nil {
			return err
		}
		s.writing.Store(writing)
	}
	if writing.names[tool] {
		return ErrToolWrites
	}
	return nil
}

func (s *session) listWritingTools(ctx context.Context) (*writingTools, error) {
	tools, err := s.listTools(ctx)
	refusal, _ := errors.AsType[*RPCError](err)
	switch {
	case refusal != nil && refusal.Code == CodeMethodNotFound: // It has no list, and so says nothing.
	case refusal != nil && s.isWrongRevision(Reply{Error: refusal}):
		s.retire()
		return nil, &target.NotSentError{Cause: errSessionExpired}
	case errors.Is(err, target.ErrReplyTooLarge):
		return nil, fmt.Errorf("the server's list of tools, which says whether this one only reads, is too long: %w", err)
	case err != nil:
		return nil, fmt.Errorf("the server was asked whether this tool only reads: %w", err)
	}
	writing := &writingTools{names: map[string]bool{}, listedAt: time.Now()}
	for _, tool := range tools {
		writing.names[tool.Name] = tool.Writes()
	}
	return writing, nil
}
