package pg

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/lib/pq"
	"github.com/lib/pq/oid"
)

// Columns turns rows into one array parameter for each column, for a statement
// to read with unnest. The arrays are in PostgreSQL's binary format, which
// spares both sides the quoting and hex of pq.Array.
//
// A value is a string (text), []byte (bytea), int (bigint), bool, uuid.UUID,
// time.Time (timestamptz), or a Null of one of those. A nil []byte and a zero time are NULL.
type Columns struct {
	arrays [][]byte
	rows   int
}

// The array header is five words: dimensions, flags, element type, length and lower bound.
const (
	headerSize   = 20
	typeOffset   = 8
	lengthOffset = 12
)

// epoch2000 is PostgreSQL's zero of time, in Unix microseconds.
const epoch2000 = 946_684_800_000_000

var bigEndian = binary.BigEndian

// NewColumns returns an empty table of the given width.
func NewColumns(width int) *Columns { return &Columns{arrays: make([][]byte, width)} }

// Add appends one row.
func (c *Columns) Add(values ...any) {
	c.rows++
	for i, value := range values {
		if c.arrays[i] == nil {
			c.arrays[i] = append(make([]byte, 0, 256), []byte{headerSize - 1: 1, 3: 1}...)
		}
		array, kind := appendElement(c.arrays[i], value)
		bigEndian.PutUint32(array[typeOffset:], uint32(kind))
		bigEndian.PutUint32(array[lengthOffset:], uint32(c.rows))
		c.arrays[i] = array
	}
}

// Empty reports whether the table has no rows.
func (c *Columns) Empty() bool { return c.rows == 0 }

// Args returns the arrays of the tables, in order. An empty table gives NULLs,
// which unnest reads as no rows.
func Args(tables ...*Columns) []any {
	var args []any
	for _, table := range tables {
		for _, array := range table.arrays {
			args = append(args, array)
		}
	}
	return args
}

// Shape lists a table's columns, each as "name type".
type Shape []string

// Names is the column list.
func (s Shape) Names() string {
	names := make([]string, len(s))
	for i, column := range s {
		names[i], _, _ = strings.Cut(column, " ")
	}
	return strings.Join(names, ", ")
}

// Unnest returns a subquery that reads the table's arrays, from parameter number first on. The unnest calls are in
// the select list, because in a FROM clause PostgreSQL would first copy each to a tuplestore.
func (s Shape) Unnest(first int) string {
	pieces := make([]string, 0, 7*len(s)+1)
	opening := "(SELECT unnest($"
	for i, column := range s {
		name, kind, _ := strings.Cut(column, " ")
		if strings.HasSuffix(kind, "[]") { // There are no arrays of arrays, so these come as literals.
			pieces = append(pieces, opening, strconv.Itoa(first+i), "::text[])::", kind, " AS ", name)
		} else {
			pieces = append(pieces, opening, strconv.Itoa(first+i), "::", kind, "[]) AS ", name)
		}
		opening = ", unnest($"
	}
	return strings.Join(append(pieces, ")"), "")
}

// Null wraps a value that is NULL unless Valid is set.
type Null struct {
	Value any
	Valid bool
}

// NullIfZero returns value for Columns, as NULL if it is the zero value.
func NullIfZero[T comparable](value T) Null {
	var zero T
	return Null{value, value != zero}
}

// Literal returns values for a column of Columns whose type is itself an array. It is NULL if there are none, unless
// only its Value is used.
func Literal(values []string) Null {
	if len(values) == 0 {
		return Null{"{}", false}
	}
	literal, _ := pq.StringArray(values).Value() // It cannot fail.
	return Null{literal, true}
}

// Infinity is stored as the timestamp of that name.
var Infinity = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

func appendElement(array []byte, value any) ([]byte, oid.Oid) {
	const null = 0xFFFFFFFF
	switch v := value.(type) {
	case Null:
		with, kind := appendElement(array, v.Value)
		if !v.Valid {
			return bigEndian.AppendUint32(with[:len(array)], null), kind
		}
		return with, kind
	case string:
		return append(bigEndian.AppendUint32(array, uint32(len(v))), v...), oid.T_text
	case []byte:
		if v == nil {
			return bigEndian.AppendUint32(array, null), oid.T_bytea
		}
		return append(bigEndian.AppendUint32(array, uint32(len(v))), v...), oid.T_bytea
	case int:
		return bigEndian.AppendUint64(bigEndian.AppendUint32(array, 8), uint64(v)), oid.T_int8
	case bool:
		if v {
			return append(array, 0, 0, 0, 1, 1), oid.T_bool
		}
		return append(array, 0, 0, 0, 1, 0), oid.T_bool
	case uuid.UUID:
		return append(bigEndian.AppendUint32(array, 16), v[:]...), oid.T_uuid
	case time.Time:
		if v.IsZero() {
			return bigEndian.AppendUint32(array, null), oid.T_timestamptz
		}
		micros := v.UnixMicro() - epoch2000
		if v.Equal(Infinity) {
			micros = math.MaxInt64
		}
		return bigEndian.AppendUint64(bigEndian.AppendUint32(array, 8), uint64(micros)), oid.T_timestamptz
	default:
		panic(fmt.Sprintf("pg.Columns cannot hold a %T", value))
	}
}

// Array returns values as one array parameter.
func Array[T any](values []T) any {
	column := NewColumns(1)
	for _, value := range values {
		column.Add(value)
	}
	return column.arrays[0]
}
