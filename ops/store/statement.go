package store

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"
	"github.com/lib/pq"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/audit/chain"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/migrations"
	"github.com/countersign/countersign/ops/lifecycle"
)

// A write passes its rows as one array for each column. These are the columns, in the order of the parameters.
var (
	changingShape = pg.Shape{
		"id uuid", "version bigint", "state text", "target text", "revision bigint", "result bytea", "record text",
		"fingerprint bytea", "serial_key bytea", "audience text", "attempts bigint", "needs_operator bool", "in_doubt bool", "erased bool",
		"since timestamptz", "expires_at timestamptz", "due_at timestamptz", "alarm_at timestamptz", "lease_until timestamptz",
		"doubt_ended_at timestamptz", "format bigint", "format_version bigint", "business_key bytea", "key_held_until timestamptz", "delegations text",
		"is_read bool", "session uuid", "awaited text", "object_key bytea", "is_persons_undo bool",
	}
	fixedShape     = pg.Shape{"agent text", "operation_id text", "tool text", "run text", "created_at timestamptz"}
	revisionShape  = pg.Shape{"operation uuid", "number bigint", "fingerprint bytea", "content bytea", "resource_hash bigint", "object_hash bigint"}
	replacingShape = pg.Shape{"operation uuid", "number bigint", "fingerprint bytea"}
	reachedShape   = pg.Shape{"milestone text", "operation uuid", "tool text", "at timestamptz", "waited bigint"}
	noticeShape    = pg.Shape{"operation uuid", "id uuid", "channel text", "notice text", "summary text"}
)

// changingValues are those of changingShape after the ID.
const changingValues = `c.version + 1, c.state, c.target, c.revision, c.result, c.record::json,
	c.fingerprint, c.serial_key, c.audience::text[], c.attempts, c.needs_operator, c.in_doubt, c.erased,
	c.since, c.expires_at, c.due_at, c.alarm_at, c.lease_until, c.doubt_ended_at, c.format, c.format_version, c.business_key, c.key_held_until,
	nullif(c.delegations, '')::uuid[], c.is_read, c.session, nullif(c.awaited, '')::uuid[], c.object_key, c.is_persons_undo`

// ifStored keeps the rows of an operation whose own write did not conflict.
const ifStored = ` WHERE operation = ANY(ARRAY(SELECT id FROM stored))`

// sideTables are what a change can write beside its operation and its events. Each is one CTE of the statement.
var sideTables = [...]struct {
	shape pg.Shape
	// add appends the change's rows, if it has any. sql is given a subquery that reads them all.
	add func(s *Store, rows *pg.Columns, c *lifecycle.Change)
	sql func(rows string) string
}{
	{revisionShape, (*Store).addRevision, func(rows string) string {
		return `INSERT INTO revisions (` + revisionShape.Names() + `)
			SELECT operation, number, fingerprint, content, nullif(resource_hash, 0), nullif(object_hash, 0) FROM ` + rows + ` AS r` + ifStored
	}},
	{replacingShape, (*Store).addReplacing, func(rows string) string {
		return `UPDATE revisions earlier SET replaced_fingerprint = earlier.fingerprint FROM (SELECT * FROM ` + rows + ` AS r` + ifStored + `) AS r
			WHERE earlier.operation = r.operation AND earlier.number = r.number - 1 AND earlier.fingerprint <> r.fingerprint
				AND earlier.operation = ANY(ARRAY(SELECT id FROM stored))`
	}},
	{noticeShape, (*Store).addNotices, func(rows string) string {
		return `INSERT INTO outbox (id, operation, channel, notice, summary, created_at, due_at)
			SELECT id, operation, channel, notice::json, nullif(summary, ''), statement_timestamp(), statement_timestamp() FROM ` + rows + ` AS n` + ifStored
	}},
	{entryShape, (*Store).addSearchEntry, func(rows string) string {
		return `INSERT INTO search_entries SELECT operation, text, grams::smallint[] FROM ` + rows + ` AS s` + ifStored + `
			ON CONFLICT (operation) DO UPDATE SET text = excluded.text, grams = excluded.grams`
	}},
	{reachedShape, (*Store).addMilestones, func(rows string) string {
		return `INSERT INTO milestones (` + reachedShape.Names() + `) SELECT * FROM ` + rows + ` AS m` + ifStored + ` ON CONFLICT DO NOTHING`
	}},
	{attemptShape, (*Store).addAttempt, countAttempts},
	{ownWriteShape, (*Store).addOwnWrite, insertOwnWrites},
	{chargeShape, (*Store).addCharges, upsertCharges},
	{delegationShape, (*Store).addGrant, func(rows string) string { return insertDelegations(rows) + ifStored }},
}

// parts says what a write includes. Each optional CTE has a fixed cost even when
// empty, so we cache one statement for each combination.
type parts struct {
	isNew bool
	sides [len(sideTables)]bool
}

var statements sync.Map // of parts to string

// statementFor returns the one statement that stores the changes, each with
// its events and all that follows from them, and that returns the IDs of those it stored.
func (s *Store) statementFor(changes []*lifecycle.Change) (string, []any) {
	events, changing, fixed := pg.NewColumns(len(audit.Shape)), pg.NewColumns(len(changingShape)), pg.NewColumns(len(fixedShape))
	for _, c := range changes {
		addChanging(changing, c)
		if c.Row.Version == 0 {
			fixed.Add(c.Agent, c.OperationID, c.Tool, c.Run, c.CreatedAt)
		}
		for _, e := range c.Events {
			audit.AddRow(events, e)
		}
	}
	p, optional := parts{isNew: !fixed.Empty()}, []*pg.Columns{fixed}
	for i, side := range sideTables {
		rows := pg.NewColumns(len(side.shape))
		for _, c := range changes {
			side.add(s, rows, c)
		}
		p.sides[i], optional = !rows.Empty(), append(optional, rows)
	}
	tables := append([]*pg.Columns{events, changing}, slices.DeleteFunc(optional, (*pg.Columns).Empty)...)
	return p.cachedSQL(), append([]any{s.witness.argument()}, pg.Args(tables...)...)
}

func addChanging(rows *pg.Columns, c *lifecycle.Change) {
	audience, _ := pq.StringArray(c.Audience()).Value() // It cannot fail.
	record := c.Row.UnknownMembers.Restore(lifecycle.Encode(&c.Record))
	businessKey, heldUntil := lifecycle.HeldKey(c.Operation)
	rows.Add(c.ID, c.Row.Version, string(c.State), c.Target, c.RevisionNumber, []byte(c.Result), string(record),
		c.Fingerprint, c.SerialKey, audience, c.AttemptsUsed(), c.NeedsOperator(), c.HoldsTwins(), c.Erased,
		c.Since, c.Ballot.ExpiresAt, c.DueAt, lifecycle.TimerAt(c.Operation), c.LeaseUntil, c.DoubtEndedAt, migrations.Format, c.Row.Version+1,
		businessKey, heldUntil, idArray(c.Delegations()), c.IsRead, c.SessionID(), idArray(c.Awaited()), c.ObjectKey, c.UndoOf.ByPerson)
}

// idArray writes IDs as a uuid[], or gives "" for none.
func idArray(ids uuid.UUIDs) string {
	if len(ids) == 0 {
		return ""
	}
	return "{" + strings.Join(ids.Strings(), ",") + "}"
}

func (*Store) addRevision(rows *pg.Columns, c *lifecycle.Change) {
	if c.Revised {
		rows.Add(c.ID, c.RevisionNumber, c.Fingerprint, lifecycle.Encode(c.Revision), int(c.Subjects.Resource), int(c.Subjects.Object))
	}
}

func (*Store) addReplacing(rows *pg.Columns, c *lifecycle.Change) {
	if c.Revised && c.RevisionNumber > 1 {
		rows.Add(c.ID, c.RevisionNumber, c.Fingerprint)
	}
}

func (s *Store) addNotices(rows *pg.Columns, c *lifecycle.Change) {
	for _, n := range s.config.Outbox(c) {
		rows.Add(c.ID, lifecycle.NewID(c.Now), n.Channel, string(n.JSON), chain.Storable(n.Summary))
	}
}

func (*Store) addSearchEntry(rows *pg.Columns, c *lifecycle.Change) {
	if c.Revised || c.Erased {
		addEntry(rows, c.Operation)
	}
}

func (*Store) addMilestones(rows *pg.Columns, c *lifecycle.Change) {
	for _, r := range c.Reached {
		rows.Add(string(r.Milestone), c.ID, c.Tool, c.Now, int(r.Waited.Seconds()))
	}
}

func (*Store) addGrant(rows *pg.Columns, c *lifecycle.Change) {
	if c.Grant != nil {
		addDelegation(rows, c.Grant)
	}
}

func (p parts) cachedSQL() string {
	cached, ok := statements.Load(p)
	if !ok {
		cached, _ = statements.LoadOrStore(p, p.sql())
	}
	statement, _ := cached.(string)
	return statement
}

func (p parts) sql() string {
	next := 2 // $1 is the witness.
	table := func(shape pg.Shape) string {
		next += len(shape)
		return shape.Unnest(next - len(shape))
	}
	events := table(audit.Shape)
	var sql strings.Builder
	if p.isNew {
		shape := slices.Concat(changingShape, fixedShape)
		sql.WriteString(`WITH stored AS (INSERT INTO operations (` + shape.Names() + `)
			SELECT c.id, ` + changingValues + `, ` + fixedShape.Names() + ` FROM ` + table(shape) + ` AS c WHERE ` + notGoneBack + ` RETURNING id)`)
	} else {
		ids := fmt.Sprintf("$%d::uuid[]", next) // A condition on the IDs themselves keeps the planner from scanning the whole table.
		sql.WriteString(`WITH stored AS (UPDATE operations o SET (` + changingShape[1:].Names() + `) = (` + changingValues + `)
			FROM ` + table(changingShape) + ` AS c WHERE o.id = ANY(` + ids + `) AND o.id = c.id AND o.version = c.version AND ` + notGoneBack + ` RETURNING o.id)`)
	}
	for i, side := range sideTables {
		if p.sides[i] {
			fmt.Fprintf(&sql, ", side%d AS (%s)", i, side.sql(table(side.shape)))
		}
	}
	sql.WriteString(`, logged AS (INSERT INTO events (` + audit.Shape.Names() + `)
		SELECT * FROM ` + events + ` AS e WHERE chain = ANY(ARRAY(SELECT id::text FROM stored))) SELECT id FROM stored`)
	return sql.String()
}
