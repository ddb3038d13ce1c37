-- +goose Up

-- `folder` tells a copy of the private server's folder from the original. `beats` counts heartbeats.
-- `last_noticed_at` is as `noticed_at`, but stays when the incident is closed. It is never before what showed the loss, whatever the clocks say.
ALTER TABLE lineage
    ADD COLUMN folder text NOT NULL DEFAULT '',
    ADD COLUMN beats bigint NOT NULL DEFAULT 0,
    ADD COLUMN last_noticed_at timestamptz NOT NULL DEFAULT 'epoch';

-- The tables are told by `lineage`, which no migration replaces. A move that has not been noticed yet stays one.
UPDATE lineage SET tables = split_part(tables, '/', 1) || '/' || 'lineage'::regclass::oid
WHERE tables = (database_place()).tables;

DROP FUNCTION database_place();

-- Where these tables are. A restore or a failover changes at least one part. A part is empty if this server will not tell it.
-- +goose StatementBegin
CREATE FUNCTION database_place(OUT cluster text, OUT timeline text, OUT tables text, OUT folder text) LANGUAGE plpgsql STABLE AS $$
BEGIN
    tables := (SELECT oid FROM pg_database WHERE datname = current_database()) || '/' || to_regclass('lineage')::oid;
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

-- Finding the place is slow. Under one server process only the tables can change, so that remembers the row which it has found true.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION database_has_moved() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    remembered text := (SELECT concat_ws(' ', tableoid, cluster, timeline, tables, folder) FROM lineage WHERE id = 1);
BEGIN
    IF pg_is_in_recovery() OR remembered = current_setting('countersign.place', true) THEN
        RETURN false;
    ELSIF remembered IS DISTINCT FROM (SELECT concat_ws(' ', to_regclass('lineage')::oid, cluster, timeline, tables, folder) FROM database_place()) THEN
        RETURN true;
    END IF;
    PERFORM set_config('countersign.place', remembered, false);
    RETURN false;
END
$$;
-- +goose StatementEnd

-- One row. `outline` is what package renames remembers of the configuration that was adopted last.
CREATE TABLE configuration (
    id      integer PRIMARY KEY DEFAULT 1 CHECK (id = 1),
    outline bytea NOT NULL
);

INSERT INTO configuration (outline) VALUES ('{}');
