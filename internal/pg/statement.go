package pg

import (
	"slices"
	"strconv"
	"strings"
)

// Statement collects the arguments of a statement that is built from parts.
type Statement struct{ Args []any }

// Param adds an argument, and returns its placeholder.
func (s *Statement) Param(value any) string {
	s.Args = append(s.Args, value)
	return "$" + strconv.Itoa(len(s.Args))
}

// Table adds rows of that shape, and returns a subquery that reads them.
func (s *Statement) Table(shape Shape, rows *Columns) string {
	first := len(s.Args) + 1
	for _, array := range rows.arrays {
		s.Args = append(s.Args, array)
	}
	return shape.Unnest(first)
}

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
