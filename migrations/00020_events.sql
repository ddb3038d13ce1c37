-- +goose Up

-- The events of streams such as 'target:helpdesk'.
CREATE TABLE stream_events (LIKE format_2_events, PRIMARY KEY (chain, seq));
CREATE INDEX stream_events_by_time ON stream_events (at);

-- An operation's events are sealed in its row. These rows only let the audit page find them by time, kind and actor.
-- `note` is kept if the event was made under a grant or a cover, which only the note names.
CREATE TABLE operation_events (
    at        timestamptz NOT NULL,
    operation uuid NOT NULL,
    seq       integer NOT NULL,
    kind      text COLLATE "C" NOT NULL,
    actor     text NOT NULL,
    note      text
);
ALTER TABLE operation_events REPLICA IDENTITY FULL;
CREATE INDEX operation_events_by_time ON operation_events (at);
-- The expression is spelled as in package audit, or the planner would not use the index.
CREATE INDEX operation_events_by_delegation ON operation_events (substring(note FROM '.* the [a-z]{5} ([0-9a-f-]{36})'))
    WHERE note IS NOT NULL;

-- Every event, for reading. One that is not in a stream lacks what is sealed.
CREATE VIEW events AS
    SELECT *, true AS in_stream, NULL::uuid AS operation FROM stream_events
    UNION ALL
    SELECT operation::text COLLATE "C", seq, at, kind, actor, ''::text, ''::text, coalesce(note, ''),
        NULL::bytea, NULL::bytea, NULL::bytea, NULL::bytea, NULL::bytea, false, operation
    FROM operation_events;

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION refuse_event_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' AND TG_TABLE_NAME = 'operation_events' THEN
        IF EXISTS (SELECT FROM archived WHERE id = OLD.operation AND events >= OLD.seq) THEN
            RETURN OLD;
        END IF;
    END IF;
    RAISE EXCEPTION 'events are append-only';
END
$$;
-- +goose StatementEnd

CREATE TRIGGER are_append_only BEFORE UPDATE OR DELETE ON stream_events
    FOR EACH ROW EXECUTE FUNCTION refuse_event_change();
CREATE TRIGGER are_append_only BEFORE UPDATE OR DELETE ON operation_events
    FOR EACH ROW EXECUTE FUNCTION refuse_event_change();
CREATE TRIGGER are_never_truncated BEFORE TRUNCATE ON stream_events EXECUTE FUNCTION refuse_event_change();
CREATE TRIGGER are_never_truncated BEFORE TRUNCATE ON operation_events EXECUTE FUNCTION refuse_event_change();

CALL make_commits_durable('stream_events', 'operation_events');

-- An event whose operation is missing goes with the streams', so that verification still reports it.
SET LOCAL jit = off;
INSERT INTO stream_events SELECT * FROM format_2_events e
WHERE NOT EXISTS (SELECT FROM format_2_operations WHERE id::text = e.chain);
