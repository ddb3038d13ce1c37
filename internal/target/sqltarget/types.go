package sqltarget

import (
	"reflect"
	"strings"

	"github.com/lib/pq/oid"
)

// valueType is the type of a parameter or a column, as far as it bears on JSON. The zero value stays text.
type valueType struct {
	// name is lib/pq's for a type that is built in, such as "JSONB".
	name string
	// element is set for an array.
	element *valueType
}

func (t valueType) isJSON() bool { return t.name == "JSON" || t.name == "JSONB" }

func builtInType(name string) valueType {
	element, isArray := strings.CutPrefix(name, "_")
	if isArray && element != "BOX" { // The one built-in type whose elements are not separated by commas.
		return valueType{element: &valueType{name: element}}
	}
	return valueType{name: name}
}

const definedTypeSQL = `SELECT typbasetype::int8 AS base,
		CASE WHEN typinput = 'array_in'::regproc AND typdelim = ',' THEN typelem::int8 ELSE 0 END AS element
	FROM pg_type WHERE oid = $1`

// typeOf asks the server, once for each connection, about a type that is not built in, such as a domain.
func (c *conn) typeOf(id oid.Oid) (t valueType, _ error) {
	if name, isBuiltIn := oid.TypeName[id]; isBuiltIn {
		return builtInType(name), nil
	}
	if known, ok := c.definedTypes[id]; ok {
		return known, nil
	}
	row, err := c.queryRow(definedTypeSQL, int64(id))
	base, _ := row["base"].(int64)
	element, _ := row["element"].(int64)
	switch {
	case base != 0:
		t, err = c.typeOf(oid.Oid(base))
	case element != 0:
		t.element = new(valueType)
		*t.element, err = c.typeOf(oid.Oid(element))
	}
	if err == nil {
		c.definedTypes[id] = t
	}
	return t, err
}

// typesIn returns the types that the server gave a statement's parameters or columns. field is lib/pq's private list of
// their IDs. Its API gives no parameter's type, and names no column's type that is not built in, such as an array of
// an enum. No query can stand in for that before PostgreSQL 16.
func (c *conn) typesIn(prepared pqStmt, field string) (types []valueType, _ error) {
	for _, id := range reflect.ValueOf(prepared).Elem().FieldByName(field).Seq2() {
		if id.Kind() == reflect.Struct {
			id = id.FieldByName("OID")
		}
		t, err := c.typeOf(oid.Oid(id.Uint()))
		if err != nil {
			return nil, err
		}
		types = append(types, t)
	}
	return types, nil
}
