package pg

import "strconv"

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
