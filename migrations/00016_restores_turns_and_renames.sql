-- +goose Up

-- As in 00006, the strongest lock comes first.
LOCK TABLE operations;

-- `object_key` names the bound object as `serial_key` names a serialized resource.
ALTER TABLE operations
    ADD COLUMN object_key bytea,
    ADD COLUMN is_persons_undo boolean NOT NULL DEFAULT false;

-- A revision's fingerprint once more, if the next revision has other parameters. Few have one, so its index stays small.
ALTER TABLE revisions ADD COLUMN replaced_fingerprint bytea;

UPDATE revisions r SET replaced_fingerprint = r.fingerprint FROM revisions later
WHERE later.number > 1 AND r.operation = later.operation AND r.number = later.number - 1 AND r.fingerprint <> later.fingerprint;

-- The record is searched as text, since PostgreSQL's JSON operators fail on a NUL anywhere in it.
UPDATE operations SET is_persons_undo = true
WHERE state IN ('pending', 'queued', 'executing', 'unknown') AND record::text ~ '"undo_of":\{[^}]*"by_person":true';

DROP INDEX operations_serialized, operations_repeatable_revised;
CREATE INDEX operations_serialized ON operations (serial_key, id)
    WHERE serial_key IS NOT NULL AND (state IN ('queued', 'executing', 'unknown') OR lease_until IS NOT NULL);
CREATE INDEX operations_on_an_object ON operations (object_key, id)
    WHERE object_key IS NOT NULL AND (state IN ('queued', 'executing', 'unknown') OR lease_until IS NOT NULL);
CREATE INDEX revisions_replaced ON revisions (replaced_fingerprint) WHERE replaced_fingerprint IS NOT NULL;
CREATE INDEX agent_keys_revoked ON agent_keys (agent, revoked_at) WHERE revoked_at IS NOT NULL;

-- `folder` tells a copy of the private server's folder from the original. `beats` counts heartbeats.
-- `last_noticed_at` is as `noticed_at`, but stays when the incident is closed. It is never before what showed the loss, whatever the clocks say.
ALTER TABLE lineage
    ADD COLUMN folder text NOT NULL DEFAULT '',
    ADD COLUMN beats bigint NOT NULL DEFAULT 0,
    ADD COLUMN last_noticed_at timestamptz NOT NULL DEFAULT 'epoch';

DROP FUNCTION database_place();

-- Where these tables are. A restore or a failover changes at least one part. A part is empty if this server will not tell it.
-- +goose StatementBegin
CREATE FUNCTION database_place(OUT cluster text, OUT timeline text, OUT tables text, OUT folder text) LANGUAGE plpgsql STABLE AS $$
BEGIN
    tables := (SELECT oid FROM pg_database WHERE datname = current_database()) || '/' || to_regclass('operations')::oid;
    folder := coalesce(current_setting('countersign.folder', true), '');
    BEGIN
        cluster := (pg_control_system()).system_identifier;
    EXCEPTION WHEN insufficient_privilege OR feature_not_supported OR undefined_function THEN
        cluster := '';
    END;
    BEGIN
        -- The control file names a new timeline only after the next checkpoint. The current WAL file does at once.
        timeline := left(pg_walfile_name(pg_current_wal_lsn()), 8);
    EXCEPTION WHEN insufficient_privilege OR feature_not_supported OR undefined_function OR object_not_in_prerequisite_state THEN
        timeline := '';
    END;
END
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION database_has_moved() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    place record := database_place();
BEGIN
    RETURN NOT pg_is_in_recovery() AND NOT EXISTS (SELECT FROM lineage
        WHERE id = 1 AND cluster = place.cluster AND timeline = place.timeline AND tables = place.tables AND folder = place.folder);
END
$$;
-- +goose StatementEnd

-- What a replica remembers of its latest heartbeat, and of the latest event that it stored.
CREATE TYPE witness AS (beats bigint, beat_at timestamptz, operation uuid, seq integer, event_at timestamptz);

-- What was stored before the latest incident was noticed does not count: that incident has dealt with its loss.
-- +goose StatementBegin
CREATE FUNCTION has_gone_back(seen witness) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN NOT pg_is_in_recovery() AND EXISTS (SELECT FROM lineage l WHERE l.id = 1 AND (
        seen.beat_at > l.last_noticed_at AND seen.beats > l.beats
        OR seen.event_at > l.last_noticed_at
            AND NOT EXISTS (SELECT FROM events WHERE chain = seen.operation::text AND seq = seen.seq AND at = seen.event_at)
            AND NOT EXISTS (SELECT FROM archived WHERE id = seen.operation)));
END
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION require_not_gone_back(seen witness) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF has_gone_back(seen) THEN
        RAISE 'the database has been restored or has failed over' USING ERRCODE = 'CS001';
    END IF;
    RETURN true;
END
$$;
-- +goose StatementEnd

-- One row. `outline` is what package renames remembers of the configuration that was adopted last.
CREATE TABLE configuration (
    id      integer PRIMARY KEY DEFAULT 1 CHECK (id = 1),
    outline bytea NOT NULL
);

INSERT INTO configuration (outline) VALUES ('{}');
