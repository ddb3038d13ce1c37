package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/migrations"
)

// The replicas elect the configuration that is in charge.
//
// During a rolling deploy, replicas run different configurations. Only those on
// the one that was registered last may send, revise or deny. Otherwise each
// would undo the other's revisions. Any number of replicas can share it.

const (
	// HeartbeatInterval is how often a replica says that it is still running.
	HeartbeatInterval = 2 * time.Second
	// TakeoverAfter is how long a silent replica's configuration stays in
	// charge. It outlasts a crash and restart, or a short break in the network.
	TakeoverAfter = 30 * time.Second
	// handoverAfter is the same for a replica that said it was stopping.
	handoverAfter = 10 * time.Second
	// rememberedFor is how long a superseded configuration is remembered after
	// its last replica has gone, so that a restart is not taken for a rollback.
	rememberedFor = 2 * time.Minute
)

const (
	newestConfig = `(SELECT config FROM replicas ORDER BY adopted_at DESC LIMIT 1)`
	// ExecutorAliveSQL is true if a replica in charge is running. It allows for three missed heartbeats.
	ExecutorAliveSQL = `EXISTS (SELECT FROM replicas WHERE config = ` + newestConfig + `
		AND NOT stopped AND seen_at > statement_timestamp() - interval '8 seconds')`
)

// InChargeSQL is true if the configuration whose hash is in that parameter, such as "$2", is in charge.
func InChargeSQL(parameter string) string {
	return `coalesce(` + newestConfig + ` = ` + parameter + `, false)`
}

// SupersededSQL is true if that configuration ran lately, and a newer one still runs, which Register leaves in charge.
func SupersededSQL(parameter string) string {
	return `EXISTS (SELECT FROM replicas WHERE config = ` + parameter + `)
		AND EXISTS (SELECT FROM replicas
			WHERE config = ` + newestConfig + ` AND config <> ` + parameter + ` AND NOT stopped)`
}

// Process identifies this run of the program. Unlike a replica's ID, it stays the same through a reload.
var Process = uuid.New()

// ProcessAliveSQL is true if the process in that column is running and can send. One whose configuration
// has only just been superseded counts, since the replicas of a deployment do not all reload at the same moment.
func ProcessAliveSQL(column string) string {
	return `EXISTS (SELECT FROM replicas r
		WHERE r.process = ` + column + ` AND NOT r.stopped AND r.seen_at > statement_timestamp() - interval '8 seconds'
		AND (r.config = ` + newestConfig + `
			OR (SELECT max(adopted_at) FROM replicas) > statement_timestamp() - interval '10 seconds'))`
}

// ErrNotInCharge refuses what only a replica in charge may do.
var ErrNotInCharge = fault.New(fault.Unavailable, msg.NotInCharge).After(HeartbeatInterval)

// Replica is this process's row in the election.
type Replica struct {
	db         pg.DB
	configHash string

	id           uuid.UUID
	registeredAt time.Time
}

// NewReplica returns a replica that is not registered yet.
func NewReplica(db pg.DB, configHash string) *Replica {
	return &Replica{db: db, configHash: configHash, id: uuid.New()}
}

// RequireInCharge returns ErrNotInCharge if another configuration is newer.
func (r *Replica) RequireInCharge(ctx context.Context) error {
	var inCharge bool
	if err := r.db.Get(ctx, &inCharge, `SELECT `+InChargeSQL("$1"), r.configHash); err != nil || inCharge {
		return err
	}
	return ErrNotInCharge
}

// Register announces this replica, at start. Its configuration becomes the newest,
// as in a deploy or a rollback.
//
// There is one exception: an old replica that restarts in the middle of a deploy
// must not take charge. So a configuration that ran lately keeps its old place,
// unless every replica of the newest one has said that it stopped. Those are then
// forgotten, so that their configuration can be deployed again at once.
func (r *Replica) Register(ctx context.Context) error {
	return r.db.Get(ctx, &r.registeredAt, `
		WITH rival AS (SELECT id, stopped FROM replicas WHERE config = `+newestConfig+` AND config <> $2),
		forgotten AS (
			DELETE FROM replicas WHERE id IN (SELECT id FROM replicas WHERE id IN (SELECT id FROM rival)
				AND NOT EXISTS (SELECT FROM rival WHERE NOT stopped) FOR UPDATE SKIP LOCKED))
		INSERT INTO replicas (id, config, format, adopted_at, seen_at, process)
		VALUES ($1, $2, $3, coalesce(
			(SELECT max(adopted_at) FROM replicas WHERE config = $2 AND EXISTS (SELECT FROM rival WHERE NOT stopped)),
			statement_timestamp()), statement_timestamp(), $4)
		RETURNING adopted_at`, r.id, r.configHash, migrations.Format, Process)
}

// Succeed is Register for the replica that a reload has made to replace previous. A changed configuration
// takes charge, even one that ran lately. An unchanged one, as when only a secret was rotated, keeps its place.
func (r *Replica) Succeed(ctx context.Context, previous *Replica) error {
	return r.db.Get(ctx, &r.registeredAt, `
		INSERT INTO replicas (id, config, format, adopted_at, seen_at, process)
		VALUES ($1, $2, $3, CASE WHEN $4 THEN $5 ELSE statement_timestamp() END, statement_timestamp(), $6)
		RETURNING adopted_at`, r.id, r.configHash, migrations.Format, r.configHash == previous.configHash,
		previous.registeredAt, Process)
}

// ReplicaStatus is this replica's place among the others.
type ReplicaStatus struct {
	InCharge bool
	// Mixed is set while another configuration is running, or was lately.
	Mixed bool
}

// Heartbeat says that this replica is running, and restores its row if another has deleted it.
//
// steady means that it has reached the database without a break for TakeoverAfter.
// Only then may it delete silent replicas; before that, the database itself may have been down.
func (r *Replica) Heartbeat(ctx context.Context, steady bool) (status ReplicaStatus, err error) {
	err = r.db.Get(ctx, &status, `
		WITH beat AS (
			INSERT INTO replicas (id, config, format, adopted_at, seen_at, process)
				VALUES ($1, $2, $8, $3, statement_timestamp(), $9)
			ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at),
		gone AS (
			DELETE FROM replicas WHERE id IN (SELECT id FROM replicas WHERE id <> $1 AND (stopped OR $4)
				AND seen_at < statement_timestamp() - make_interval(secs =>
					CASE WHEN config <> `+newestConfig+` THEN $7::float8
						WHEN stopped THEN $5::float8 ELSE $6::float8 END)
				FOR UPDATE SKIP LOCKED))
		SELECT `+InChargeSQL("$2")+` AS in_charge,
			EXISTS (SELECT FROM replicas WHERE config <> $2
				AND (config = `+newestConfig+`
					OR seen_at > statement_timestamp() - make_interval(secs => $6))) AS mixed`,
		r.id, r.configHash, r.registeredAt, steady, handoverAfter.Seconds(), TakeoverAfter.Seconds(),
		rememberedFor.Seconds(), migrations.Format, Process)
	return status, err
}

// Leave says that this replica is stopping.
func (r *Replica) Leave(ctx context.Context) error {
	return r.db.Exec(ctx, `UPDATE replicas SET stopped = true, seen_at = statement_timestamp() WHERE id = $1`, r.id)
}
