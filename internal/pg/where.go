package pg

import (
	"slices"
	"strings"
)

// Where builds a WHERE clause whose values are all parameters.
type Where struct {
	Statement
	clauses []string
}

// Add requires clause, in which each "?" stands for one of args.
func (w *Where) Add(clause string, args ...any) {
	for _, arg := range args {
		clause = strings.Replace(clause, "?", w.Param(arg), 1)
	}
	w.clauses = append(w.clauses, clause)
}

// Nested returns a second, empty clause for the same statement. Its Args begin with those that w has now.
func (w *Where) Nested() *Where { return &Where{Statement: Statement{Args: slices.Clone(w.Args)}} }

// After returns w's conditions, for a statement that also has a clause which was nested in w.
func (w *Where) After(nested *Where) *Where {
	return &Where{Statement: Statement{Args: slices.Clone(nested.Args)}, clauses: slices.Clone(w.clauses)}
}

func (w *Where) String() string {
	if len(w.clauses) == 0 {
		return ""
	}
	return " WHERE " + w.Condition()
}

// Condition is the clause as an expression. It must not be empty.
func (w *Where) Condition() string { return strings.Join(w.clauses, " AND ") }
