-- +goose Up

-- As in 00006, the strongest lock comes first.
LOCK TABLE operations;

-- A binary of format 2 would send a write without waiting for the one that it follows. It leaves rows
-- of a later format alone, and this keeps it from running. `process` stays the same through a reload.
ALTER TABLE replicas
    ADD COLUMN process uuid,
    DROP CONSTRAINT this_database_needs_a_newer_countersign,
    ADD CONSTRAINT this_database_needs_a_newer_countersign CHECK (format >= 3) NOT VALID;

-- `session` names the state at the target that the operation uses. `awaited` has the
-- operations that must succeed before it is sent, for as long as it waits for them.
ALTER TABLE operations
    ADD COLUMN is_read boolean NOT NULL DEFAULT false,
    ADD COLUMN session uuid,
    ADD COLUMN awaited uuid[],
    DROP CONSTRAINT state_is_known,
    ADD CONSTRAINT state_is_known CHECK (state = ANY(
        '{pending,queued,executing,unknown,succeeded,errored,failed,rejected,denied,expired,cancelled,abandoned}')) NOT VALID;

CREATE INDEX operations_awaiting ON operations (id) WHERE awaited IS NOT NULL;
CREATE INDEX operations_errored ON operations (fingerprint, id) WHERE state = 'errored';

-- A person's cancel counts as a rejection, so the search for an equal write must find cancelled ones too.
DROP INDEX operations_repeatable, operations_repeatable_revised;

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION repeatable_as_of(state text, since timestamptz) RETURNS timestamptz LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN state = 'succeeded' OR state = 'rejected' OR state = 'cancelled' THEN since ELSE 'infinity' END
$$;
-- +goose StatementEnd

CREATE INDEX operations_repeatable ON operations (fingerprint, agent, repeatable_as_of(state, since))
    WHERE tool <> '' AND state <> ALL('{errored,failed,denied,expired}');
CREATE INDEX operations_repeatable_revised ON operations (agent, tool, repeatable_as_of(state, since))
    WHERE tool <> '' AND revision > 1 AND state <> ALL('{errored,failed,denied,expired}');

-- Short hashes of the resource and the bound object that a write changes. Retention sets them to NULL.
ALTER TABLE revisions
    ADD COLUMN resource_hash bigint,
    ADD COLUMN object_hash bigint;

CREATE INDEX revisions_by_resource ON revisions (resource_hash, operation) WHERE resource_hash IS NOT NULL;
CREATE INDEX revisions_by_object ON revisions (object_hash, operation) WHERE object_hash IS NOT NULL;

-- The writes that each conversation has made (`is_own`) or been answered with, and what it was told of them.
-- `waiting_at` is when it was last told that the write still waits. It is NULL once it has been told more.
CREATE TABLE conversation_writes (
    operation     uuid NOT NULL,
    conversation  uuid NOT NULL,
    is_own        boolean NOT NULL,
    met_at        timestamptz NOT NULL,
    waiting_at    timestamptz,
    outcome_given boolean NOT NULL DEFAULT false,
    PRIMARY KEY (operation, conversation)
);

CREATE INDEX conversation_writes_in_order ON conversation_writes (conversation, met_at) WHERE is_own;
CREATE INDEX conversation_writes_waiting ON conversation_writes (conversation, waiting_at) WHERE waiting_at IS NOT NULL;

-- Which replica's process has each session with a target. A row counts only while that process is alive.
CREATE TABLE sessions (
    target    text COLLATE "C" NOT NULL,
    session   uuid NOT NULL,
    process   uuid NOT NULL,
    has_ended boolean NOT NULL DEFAULT false, -- its client has said that the conversation is over
    PRIMARY KEY (session, target)
);

-- Reads of bound objects that one replica asks of another, which has their session. A row lasts for moments.
CREATE TABLE object_reads (
    id       uuid PRIMARY KEY,
    process  uuid NOT NULL,
    asked_at timestamptz NOT NULL,
    request  bytea,
    reply    bytea
);
