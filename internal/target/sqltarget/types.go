package sqltarget

import (
	"errors"
	"reflect"
	"strings"

	"github.com/lib/pq/oid"
)

// valueType is the type of a parameter or a column, as far as it bears on JSON. The zero value is a type that stays text.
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

// typeOf asks the server about a type that is not built in, such as a domain or an array of an enum, once for each connection.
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

// typesOf returns the types that the server gave a statement's parameters and columns. lib/pq keeps their IDs in
// private fields, and names only built-in types. No query can stand in for that before PostgreSQL 16.
func (c *conn) typesOf(prepared pqStmt) (parameters, columns []valueType, err error) {
	fields := reflect.ValueOf(prepared).Elem()
	if parameters, err = c.typesIn(fields.FieldByName("paramTyps")); err != nil {
		return nil, nil, err
	}
	columns, err = c.typesIn(fields.FieldByName("colTyps"))
	return parameters, columns, err
}

// typesIn takes a list of type IDs, or of column descriptions that hold one.
func (c *conn) typesIn(list reflect.Value) (types []valueType, _ error) {
	if list.Kind() != reflect.Slice {
		return nil, errors.New("lib/pq's statement lacks a field that we need")
	}
	for _, id := range list.Seq2() {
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
