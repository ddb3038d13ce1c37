-- +goose Up
-- +goose StatementBegin

-- Which tools have replied to a caller, in a conversation or in a run. `scope` is a hash of that. There is a row for
-- each tool, and not for each reply, so a trail is as quick to read after a million calls as after one.
-- `operation` and `first_at` are those of the first reply since the row last ran out. No content is kept here.
CREATE TABLE trails (
    scope      uuid NOT NULL,
    operation  uuid NOT NULL,
    first_at   timestamptz NOT NULL,
    expires_at timestamptz NOT NULL,
    tool       text COLLATE "C" NOT NULL,
    labels     text COLLATE "C" NOT NULL, -- with spaces between
    PRIMARY KEY (scope, tool, labels)
);
CREATE INDEX trails_to_forget ON trails (expires_at);

-- The links that reads have followed with nobody asked, in each scope of their trails.
CREATE TABLE followed_links (
    scope      uuid NOT NULL,
    operation  uuid NOT NULL,
    expires_at timestamptz NOT NULL,
    choices    integer NOT NULL,
    hash       bytea NOT NULL,
    PRIMARY KEY (scope, operation)
);
CREATE INDEX followed_links_to_forget ON followed_links (expires_at);

CALL make_commits_durable('trails', 'followed_links');

-- Only the few reads that have needed a person can be found by their content.
CREATE INDEX open_decided_reads ON open_operations (fingerprint)
    WHERE is_read AND (waited IS NOT NULL OR state = ANY('{pending,rejected}'));
CREATE INDEX history_decided_reads ON history (fingerprint, since)
    WHERE is_read AND (waited IS NOT NULL OR state = ANY('{pending,rejected}'));

-- These two follow agent_admits, under its lock.
CREATE FUNCTION links_followed_in(scopes uuid[]) RETURNS uuid[] LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN ARRAY(SELECT operation FROM followed_links WHERE scope = ANY(scopes) AND expires_at > statement_timestamp());
END
$$;

-- This is equal_writes for a read.
CREATE FUNCTION equal_reads(of_agent text, asked bytea, reach_millis bigint, requester text[])
RETURNS uuid[] LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN ARRAY(WITH equal AS MATERIALIZED (
            SELECT id, agent, audience FROM open_operations
            WHERE fingerprint = asked AND is_read AND (waited IS NOT NULL OR state = ANY('{pending,rejected}'))
            UNION ALL
            SELECT id, agent, audience FROM history
            WHERE fingerprint = asked AND is_read AND (waited IS NOT NULL OR state = ANY('{pending,rejected}'))
                AND since > statement_timestamp() - reach_millis * interval '1 ms')
        SELECT id FROM equal WHERE agent = of_agent AND audience @> requester ORDER BY id DESC);
END
$$;
-- +goose StatementEnd
