package sqltarget_test

import (
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/testing/pgrelay"
	"github.com/countersign/countersign/internal/testing/targettest"
)

func TestConformance(t *testing.T) { targettest.Run(t, newFixture) }

// Every statement of the fixture calls echo, and so does each use of the receipts.
const conformanceSchema = `
	CREATE TABLE mode AS SELECT 'answer' AS name;
	CREATE TABLE items (marker text);
	CREATE FUNCTION echo() RETURNS text LANGUAGE plpgsql AS $$ BEGIN
		IF (SELECT name FROM mode) = 'fail' THEN RAISE 'broken for %[1]s' USING ERRCODE = 'internal_error'; END IF;
		RETURN (SELECT '%[1]s' FROM mode WHERE name = 'echo_credential');
	END $$;
	CREATE TABLE countersign_receipts (
		marker text PRIMARY KEY CHECK (echo() IS DISTINCT FROM ''), attempt integer NOT NULL, result text, written_at timestamptz NOT NULL DEFAULT now())`

const conformanceTool = `
object: {sql: {statement: "SELECT 1 AS version, echo()"}, version: "response.rows[0].version"}
sql: {statement: "INSERT INTO items VALUES ($1) RETURNING marker, echo()", args: ["{{ op.marker }}"]}`

// system counts a write's transaction as one request, together with the second connection that it uses.
type system struct {
	*rig
	mode             atomic.Value
	requests, writes atomic.Int32
}

func newFixture(t testing.TB, options targettest.Options) targettest.Fixture {
	s := &system{rig: newRigWith(t, fmt.Sprintf(conformanceSchema, options.Credential), options.Credential, options.Timeout)}
	s.mode.Store(targettest.Answer)
	s.on(s.fault)
	tool, attempts := s.tool(conformanceTool), new(atomic.Int32)
	return targettest.Fixture{System: s, Client: tool.Target.Client, Call: func(marker string) target.Call {
		call := tool.Call(target.Input{Params: []byte("{}"), Marker: marker, Attempt: int(attempts.Add(1))})
		call.Bind("", &target.Object{JSON: []byte("[]"), Version: []byte("1")})
		return call.ForClient()
	}}
}

func (s *system) fault(statement pgrelay.Statement) pgrelay.Fault {
	switch sql := statement.SQL; {
	case strings.Contains(sql, "SERIALIZABLE"):
		s.requests.Add(1)
		s.writes.Add(1)
	case strings.HasPrefix(sql, "BEGIN") && s.writes.Load() == 0:
		s.requests.Add(1)
	case (sql == "COMMIT" || sql == "ROLLBACK") && statement.Follows("SERIALIZABLE"):
		s.writes.Add(-1)
	}
	if isLast := statement.SQL == "COMMIT" || strings.HasPrefix(statement.SQL, "SELECT 1") && s.writes.Load() == 0; !isLast {
		return pgrelay.None
	}
	return map[any]pgrelay.Fault{targettest.LoseAnswer: pgrelay.CutAfter, targettest.Hang: pgrelay.Silence}[s.mode.Load()]
}

func (s *system) SetMode(mode targettest.Mode) {
	s.mode.Store(mode)
	s.relay.Refusing.Store(mode == targettest.Unreachable)
	s.exec(fmt.Sprintf(`UPDATE mode SET name = '%s'`, mode))
}

func (s *system) Requests() int    { return int(s.requests.Load()) }
func (s *system) Connections() int { return s.relay.Connections() }

func (s *system) Objects() int {
	n, _ := strconv.Atoi(s.text(`SELECT count(*) FROM items`))
	return n
}
