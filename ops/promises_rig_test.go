package ops_test

import (
	"context"
	"errors"
	"flag"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/pg"
	"github.com/countersign/countersign/internal/testing/oauthtest"
	"github.com/countersign/countersign/internal/testing/pgtest"
	"github.com/countersign/countersign/internal/testing/pgtest/migrated"
	"github.com/countersign/countersign/internal/tokens"
)

// TestMain fixes rapid's defaults. -rapid.seed=0 -rapid.checks=N explores further.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"seed": "1", "checks": "30", "nofailfile": "true", "shrinktime": "5s"} {
		if err := flag.Set("rapid."+name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(pgtest.Main(m))
}

// rig is the real service and database, beside a model target that shares their clock.
type rig struct {
	// replica is the one that was deployed last.
	*replica
	db     pg.DB
	target *modelTarget
	url    string
	// provider guards the target, for the settings that connect to it.
	provider *oauthtest.Provider
	catalogs map[settings]*catalog.Catalog
}

// shadowClock works because all SQL reads the time through statement_timestamp().
const shadowClock = `
	CREATE TABLE clock AS SELECT timestamptz '2030-01-01Z' AS at;
	CREATE FUNCTION public.statement_timestamp() RETURNS timestamptz LANGUAGE plpgsql STABLE AS 'BEGIN RETURN (SELECT at FROM clock); END';
	DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET search_path = public, pg_catalog', current_database()); END $$`

func newRig(t *testing.T) *rig {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, url := t.Context(), migrated.URL(t)
	setup, err := pg.Open(ctx, url)
	must(err)
	must(setup.Exec(ctx, shadowClock))
	must(setup.Close())

	r := &rig{target: &modelTarget{now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}, catalogs: map[settings]*catalog.Catalog{}}
	r.db, err = pg.Open(ctx, url)
	must(err)
	t.Cleanup(func() { must(r.db.Close()) })
	r.target.meanwhile = func() {
		if err := r.advance(ctx, 2*timeout); err != nil {
			t.Error(err)
		}
	}
	server := httptest.NewServer(r.target)
	t.Cleanup(server.Close)
	r.url, r.provider = server.URL, oauthtest.Start(t, r.target)
	must(r.reset(ctx))
	return r
}

// reset forgets everything but the time and the event log, which cannot be deleted from.
func (r *rig) reset(ctx context.Context) error {
	r.target.reset()
	r.replica = nil
	err := r.db.Exec(ctx, `
		DELETE FROM set_aside; DELETE FROM open_operations; DELETE FROM history; DELETE FROM revisions;
		DELETE FROM history_changes; DELETE FROM history_counts; DELETE FROM read_slots;
		DELETE FROM targets; DELETE FROM pauses; DELETE FROM runs; DELETE FROM replicas; DELETE FROM lost_memberships;
		DELETE FROM cap_charges; DELETE FROM cap_totals; DELETE FROM delegations; DELETE FROM conversation_writes; UPDATE lineage SET noticed_at = NULL;
		DELETE FROM connections; DELETE FROM tokens; DELETE FROM agent_keys;
		DELETE FROM trails; DELETE FROM followed_links; DELETE FROM people;
		UPDATE configuration SET outline = '{}'`)
	if err != nil {
		return err
	}
	return r.deploy(ctx, firstSettings, false)
}

// deploy starts a replica with these settings, or reloads one. The one before it takes no more work, but still finishes what it has.
func (r *rig) deploy(ctx context.Context, s settings, isReload bool) (err error) {
	if r.catalogs[s] == nil {
		if r.catalogs[s], err = catalog.Parse("countersign.yaml", []byte(s.yaml(r.url, r.provider))); err != nil {
			return err
		}
		if !s.hasLabels {
			r.target.keepReceipts(r.catalogs[s])
		}
		r.catalogs[s].UseTokens(tokens.New(r.db, tokens.KeySource{Value: "for the model"}))
	}
	previous := r.replica
	r.replica = newReplica(r.db, r.catalogs[s])
	if isReload {
		return errors.Join(previous.service.HandOver(ctx, r.service), previous.leave(ctx))
	} else if previous != nil {
		err = previous.leave(ctx)
	}
	return errors.Join(err, r.executor.RegisterReplica(ctx))
}

func (r *rig) now() time.Time { return r.target.advance(0) }

func (r *rig) advance(ctx context.Context, d time.Duration) error {
	return r.db.Exec(ctx, `UPDATE clock SET at = $1`, r.target.advance(d))
}
