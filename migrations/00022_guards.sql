-- +goose Up
-- +goose StatementBegin

-- The rules are in Go. These functions only check, in the statement that stores a change, that what the rule relied on
-- still holds. Those that read after a lock are volatile, so that each query has a snapshot from after the wait.

DROP FUNCTION database_place();

-- Where these tables are. A restore or a failover changes at least one part. A part is empty if this server will not
-- tell it.
CREATE FUNCTION database_place(OUT cluster text, OUT timeline text, OUT tables text, OUT folder text)
LANGUAGE plpgsql STABLE AS $$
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
    EXCEPTION WHEN insufficient_privilege OR feature_not_supported OR undefined_function
        OR object_not_in_prerequisite_state THEN
        timeline := '';
    END;
END
$$;

-- Finding the place is slow. Under one server process only the tables can change, so that remembers the row which it
-- has found true.
CREATE OR REPLACE FUNCTION database_has_moved() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    remembered text := (SELECT concat_ws(' ', tableoid, cluster, timeline, tables, folder) FROM lineage WHERE id = 1);
BEGIN
    IF pg_is_in_recovery() OR remembered = current_setting('countersign.place', true) THEN
        RETURN false;
    ELSIF remembered IS DISTINCT FROM (
        SELECT concat_ws(' ', to_regclass('lineage')::oid, cluster, timeline, tables, folder) FROM database_place()
    ) THEN
        RETURN true;
    END IF;
    PERFORM set_config('countersign.place', remembered, false);
    RETURN false;
END
$$;

-- What a replica remembers of its latest heartbeat, and of the latest event that it stored.
DROP TYPE IF EXISTS witness CASCADE;
CREATE TYPE witness AS (beats bigint, beat_at timestamptz, operation uuid, seq integer, event_at timestamptz);

-- What was stored before the latest incident was noticed does not count: that incident has dealt with its loss.
CREATE FUNCTION has_gone_back(seen witness) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN NOT pg_is_in_recovery() AND EXISTS (SELECT FROM lineage l WHERE l.id = 1 AND (
        seen.beat_at > l.last_noticed_at AND seen.beats > l.beats
        OR seen.event_at > l.last_noticed_at
            AND NOT EXISTS (SELECT FROM operation_events
                WHERE at = seen.event_at AND operation = seen.operation AND seq = seen.seq)
            AND NOT EXISTS (SELECT FROM archived WHERE id = seen.operation)));
END
$$;

CREATE FUNCTION require_not_gone_back(seen witness) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF has_gone_back(seen) THEN
        RAISE 'the database has been restored or has failed over' USING ERRCODE = 'CS001';
    END IF;
    RETURN true;
END
$$;

-- Takes the agent's lock. It is true if the IDs are free, the keys are not revoked, no incident has been noticed but
-- the one that the changes know of, and there is room for that many more pending operations.
CREATE FUNCTION agent_admits(
    of_agent text, own uuid[], ids text[], keys text[], incidents timestamptz[], pending bigint, pending_limit bigint
) RETURNS boolean LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtextextended('agent ' || of_agent, 0));
    RETURN NOT EXISTS (SELECT FROM operations WHERE operation_id = ANY(ids) AND agent = of_agent)
        AND NOT EXISTS (SELECT FROM read_slots WHERE operation_id = ANY(ids) AND agent = of_agent
            AND operation <> ALL(own) AND id_held_until > statement_timestamp())
        AND NOT EXISTS (SELECT FROM agent_keys WHERE id = ANY(keys) AND revoked_at IS NOT NULL)
        AND (SELECT noticed_at IS NULL OR (noticed_at = ALL(coalesce(incidents, '{}'))) IS TRUE
            FROM lineage WHERE id = 1)
        AND (pending = 0 OR pending_limit >=
            pending + (SELECT count(*) FROM open_operations WHERE state = 'pending' AND agent = of_agent));
END
$$;

-- The next three follow agent_admits, under its lock.
CREATE FUNCTION run_has_steps(of_agent text, of_run text, start timestamptz, wanted bigint, step_limit bigint)
RETURNS boolean LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN coalesce((SELECT cancelled_at IS NULL AND started_at = start AND steps + wanted <= step_limit
        FROM runs WHERE agent = of_agent AND run = of_run), wanted <= step_limit);
END
$$;

CREATE FUNCTION grant_has_uses(of_grant uuid, wanted bigint) RETURNS boolean LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM delegations
        WHERE id = of_grant AND revoked_at IS NULL AND expires_at > statement_timestamp() AND used + wanted <= uses);
END
$$;

-- The writes that a call may be equal to, newest first. The audience only narrows them, since it also has those who
-- decided.
CREATE FUNCTION equal_writes(of_agent text, content bytea, reach_millis bigint, requester text[])
RETURNS uuid[] LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN ARRAY(WITH equal AS MATERIALIZED (
            SELECT id, agent, state, audience FROM contents
            WHERE fingerprint = content AND NOT is_read AND tool <> ''
                AND counts_from > statement_timestamp() - reach_millis * interval '1 ms')
        SELECT DISTINCT id FROM equal
        WHERE agent = of_agent AND state <> ALL('{errored,failed,denied,expired}') AND audience @> requester
        ORDER BY id DESC);
END
$$;

-- Takes the target's lock, and the pauses' shared. It is true if the gate is wide open, so that this many first
-- attempts can begin ahead of no other work. Those count their timeouts from `begun_at`, which must be now, give or
-- take `slack_millis`.
CREATE FUNCTION target_admits(
    of_target text, at_url text, own_config text, wanted bigint, concurrency bigint, scopes text[],
    begun_at timestamptz, slack_millis bigint, own_process uuid, own_sessions uuid[]
) RETURNS boolean LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtextextended('target ' || of_target, 0)),
        pg_advisory_xact_lock_shared(hashtextextended('pauses', 0));
    RETURN abs(date_part('epoch', statement_timestamp() + (clock_timestamp() - now()) - begun_at)) * 1000 < slack_millis
        AND (SELECT config FROM replicas ORDER BY adopted_at DESC LIMIT 1) IS NOT DISTINCT FROM own_config
        AND NOT EXISTS (SELECT FROM pauses WHERE scope = ANY(scopes) AND ended_at = 'infinity')
        AND NOT EXISTS (SELECT FROM targets WHERE name = of_target AND url IN (at_url, '')
            AND (held_until > statement_timestamp() OR outage_since IS NOT NULL))
        AND coalesce((SELECT min(due_at) FROM open_operations WHERE target = of_target) > statement_timestamp(), true)
        AND concurrency >=
            wanted + (SELECT count(*) FROM leases WHERE target = of_target AND lease_until > statement_timestamp())
        AND (own_sessions IS NULL OR own_sessions <@ ARRAY(SELECT session FROM sessions
            WHERE session = ANY(own_sessions) AND target = of_target AND process = own_process));
END
$$;

-- These call the function of 00012. A write that has succeeded is stored even if another has taken its key since.
CREATE TRIGGER takes_a_business_key AFTER INSERT ON open_operations FOR EACH ROW
    WHEN (NEW.business_key IS NOT NULL AND NEW.state <> 'succeeded') EXECUTE FUNCTION refuse_taken_business_key();
CREATE TRIGGER takes_another_business_key AFTER UPDATE ON open_operations FOR EACH ROW
    WHEN (NEW.business_key IS NOT NULL AND NEW.business_key IS DISTINCT FROM OLD.business_key
        AND NEW.state <> 'succeeded')
    EXECUTE FUNCTION refuse_taken_business_key();
-- +goose StatementEnd
