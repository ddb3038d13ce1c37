package sqltarget_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/target"
)

const definedTypes = `CREATE TYPE size AS ENUM ('a', 'b c', '{a}');
	CREATE DOMAIN amount AS int; CREATE DOMAIN sizes AS size[]; CREATE DOMAIN document AS jsonb`

func TestColumnsKeepTheirExactValues(t *testing.T) {
	t.Parallel()
	r := newRig(t, definedTypes)
	for sql, want := range map[string]string{
		`12345678901234567890.10::numeric`:             `"12345678901234567890.10"`,
		`9223372036854775807`:                          `9223372036854775807`,
		`0.1::float8`:                                  `0.1`,
		`'NaN'::float8`:                                `"NaN"`,
		`'-Infinity'::float8`:                          `"-Infinity"`,
		`NULL::text`:                                   `null`,
		`true`:                                         `true`,
		`'政策'`:                                         `"政策"`,
		`'\x00ff'::bytea`:                              `"\\x00ff"`,
		`date '2026-03-01'`:                            `"2026-03-01"`,
		`timestamptz '2026-03-01 12:00:00.5+02'`:       `"2026-03-01T10:00:00.5Z"`,
		`timestamp '2026-03-01 12:00:00.000001'`:       `"2026-03-01T12:00:00.000001"`,
		`timestamp 'infinity'`:                         `"infinity"`,
		`time '24:00'`:                                 `"24:00:00"`,
		`interval '1 day'`:                             `"1 day"`,
		`ARRAY[1, NULL]`:                               `[1,null]`,
		`ARRAY['a,b', 'NULL']`:                         `["a,b","NULL"]`,
		`ARRAY[1.10]`:                                  `["1.10"]`,
		`ARRAY[[1], [2]]`:                              `[[1],[2]]`,
		`ARRAY[['a"\', '{b}'], ['', NULL]]`:            `[["a\"\\","{b}"],["",null]]`,
		`ARRAY[]::int[]`:                               `[]`,
		`'[0:1]={7,8}'::int[]`:                         `"[0:1]={7,8}"`,
		`ARRAY[timestamptz '2026-03-01 12:00+02']`:     `["2026-03-01T10:00:00Z"]`,
		`ARRAY['a', 'b c']::size[]`:                    `["a","b c"]`,
		`'{a}'::size`:                                  `"{a}"`,
		`ARRAY[7]::amount[]`:                           `[7]`,
		`ARRAY['a']::sizes`:                            `["a"]`,
		`to_jsonb('1234'::text)`:                       `"1234"`,
		`'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid`: `"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"`,
		`'[1.5, 0.12345678901234567891, 123456789012345678901234]'::jsonb`: `[1.5,0.12345678901234567891,123456789012345678901234]`,
	} {
		tool := r.tool(fmt.Sprintf("kind: read\nsql: {statement: %q}", "SELECT "+sql+" AS v"))
		r.wantAnswer(r.send(r.call(tool, `{}`)), target.Applied, `[{"v":`+want+`}]`)
		tool.Target.Client.Close()
	}
}

func TestValuesAreBoundAsTheirParametersTypes(t *testing.T) {
	t.Parallel()
	r := newRig(t, definedTypes)
	for _, c := range []struct{ cast, params, want string }{
		{"text", `{"v": "'); DROP TABLE x; -- {{ op.id }} $2"}`, `"'); DROP TABLE x; -- {{ op.id }} $2"`},
		{"text", `{}`, `null`},
		{"text", `{"v": ""}`, `""`},
		{"numeric", `{"v": "0.10000000000000000001"}`, `"0.10000000000000000001"`},
		{"bigint", `{"v": 9007199254740991}`, `9007199254740991`},
		{"int[]", `{"v": [1, null]}`, `[1,null]`},
		{"text[]", `{"v": ["a\"b", "{c}", "NULL"]}`, `["a\"b","{c}","NULL"]`},
		{"text[]", `{"v": []}`, `[]`},
		{"jsonb", `{"v": []}`, `[]`},
		{"jsonb", `{"v": {"a": [1]}}`, `{"a":[1]}`},
		{"jsonb", `{"v": "1234"}`, `"1234"`},
		{"jsonb", `{"v": 1234}`, `1234`},
		{"json", `{"v": "plain words"}`, `"plain words"`},
		{"document", `{"v": "true"}`, `"true"`},
		{"jsonb[]", `{"v": [{"a": 1}, "2", [3]]}`, `[{"a":1},"2",[3]]`},
		{"int[]", `{"v": [[1, 2], [3, null]]}`, `[[1,2],[3,null]]`},
		{"size[]", `{"v": ["b c", "{a}"]}`, `["b c","{a}"]`},
		{"sizes", `{"v": ["a"]}`, `["a"]`},
		{"sizes[]", `{"v": [["a"], ["a", "b c"]]}`, `[["a"],["a","b c"]]`},
		{"text::jsonb", `{"v": "{\"a\": 1}"}`, `{"a":1}`},
	} {
		tool := r.tool(`kind: read` + "\n" + `sql: {statement: "SELECT $1::` + c.cast + ` AS v, $2::int AS w", args: ["{{ params.?v }}", 7]}`)
		r.wantAnswer(r.send(r.call(tool, c.params)), target.Applied, `[{"v":`+c.want+`,"w":7}]`)
	}
}

func TestWhatCannotBeBoundOrShownIsRefusedByName(t *testing.T) {
	t.Parallel()
	r := newRig(t, products)
	const write = "\nsql: {statement: DELETE FROM orders}"
	for _, c := range []struct {
		object, params string
		code           fault.Code
		text           string
	}{
		{`{sql: {statement: "SELECT $1::text", args: ["{{ params.v }}"]}, version: response.rows}`, `{"v": "a\u0000"}`, fault.InvalidArguments, "NUL"},
		{`{sql: {statement: "SELECT $1::int", args: ["{{ params.v }}"]}, version: response.rows}`, `{"v": "x"}`, fault.InvalidArguments, "type integer"},
		{`{sql: {statement: SELECT * FROM products, max_rows: 2}, version: response.rows}`, `{}`, fault.ConditionFailed, "max_rows of 2"},
		{`{sql: {statement: SELECT * FROM orders}, version: "response.rows[0].id"}`, `{}`, fault.ObjectNotFound, "no rows"},
		{`{sql: {statement: SELECT * FROM missing}, version: response.rows}`, `{}`, fault.Unavailable, `"missing" does not exist`},
	} {
		_, _, err := r.tool("object: " + c.object + write).Call(target.Input{Params: []byte(c.params)}).ReadObject(t.Context())
		if !fault.Is(err, c.code) || !strings.Contains(err.Error(), c.text) {
			t.Errorf("%s gave %v, want %s about %s", c.object, err, c.code, c.text)
		}
	}
}

func TestMistakesInTheConfigurationAreNamed(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		`sql: {statement: "DELETE FROM t WHERE a = '{{ params.a }}'"}`:        "never a template",
		`sql: {statement: "DELETE FROM t; COMMIT"}`:                           "one statement",
		`sql: {statement: "/* SELECT /* a */ */ COMMIT"}`:                     "must start with",
		`sql: {statement: "TRUNCATE t"}`:                                      "must start with",
		"kind: read\nsql: {statement: DELETE FROM t}":                         "read-only",
		`sql: {statement: "SELECT f($2)", args: [1]}`:                         "uses $2",
		`sql: {statement: "SELECT f('$1')", args: [1]}`:                       "never uses $1",
		`sql: {statement: "SELECT 1", max_rows: -1}`:                          "max_rows",
		`sql: {statement: ""}`:                                                "statement",
		`sql: {statement: " "}`:                                               "statement",
		`request: {method: GET, path: /}`:                                     "takes `sql`",
		"sql: {statement: SELECT 1}\nidempotency: {retention: 1h}":            "receipt",
		"sql: {statement: SELECT 1}\nresult: '{{ response.json }}'":           "json",
		"sql: {statement: SELECT 1}\noutcomes: [{when: 'true', is: applied}]": "rolls the transaction back",

		`sql: {statement: "-- a; $3\n(SELECT ';', E'\\';', \"a;\", $x$;$9$x$, a$2, '{{1}}', $1);", args: [1]}`: "",
	} {
		_, err := catalog.Parse("test.yaml", []byte("targets: {shop: {postgres: 'postgres://127.0.0.1/shop'}}\n"+toolConfig(settings)))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", settings, err, want)
		}
	}
}
