-- +goose Up

-- As in 00006, the strongest lock comes first.
LOCK TABLE operations;

-- Receipts at targets whose operations have been erased here. A row goes once the target has erased its copy of the result.
-- `place` is a hash of the target's address and account, by which it is found after a rename. It may be empty.
CREATE TABLE receipts_to_erase (
    target text COLLATE "C" NOT NULL,
    place  text COLLATE "C" NOT NULL,
    marker text COLLATE "C" NOT NULL,
    PRIMARY KEY (target, place, marker)
);
CREATE INDEX receipts_to_erase_by_place ON receipts_to_erase (place);

-- Undos of erased operations. An undo's parameters are made from that content, so it is erased as soon as it has ended.
CREATE TABLE undos_to_erase (operation uuid PRIMARY KEY);

-- The operation that one with this record takes back, or NULL. JSON operators would fail on a NUL anywhere in the record.
-- +goose StatementBegin
CREATE FUNCTION undone_operation(record json) RETURNS uuid LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN strpos(record::text, '"undo_of":') > 0 THEN substring(record::text FROM '"undo_of":\{"id":"([0-9a-f-]{36})"')::uuid END
$$;
-- +goose StatementEnd

-- Earlier releases erased neither kind of copy. Only the configuration knows which targets keep receipts, so `serve` drops the others' rows.
INSERT INTO receipts_to_erase
SELECT target, '', marker FROM operations, substring(record::text FROM '"marker":"([^"]*)"') AS marker
WHERE erased AND marker IS NOT NULL AND strpos(record::text, '"attempts":[') > 0
ON CONFLICT DO NOTHING;

INSERT INTO undos_to_erase
SELECT undo.id FROM operations undo JOIN operations undone ON undone.id = undone_operation(undo.record) WHERE undone.erased AND NOT undo.erased;

-- The content of archived writes whose equals no grant may cover, as when a person refused them. Hashes are cut short, as in `archived`.
CREATE TABLE archived_refusals (
    content   bigint NOT NULL,
    requester bigint NOT NULL,
    operation uuid NOT NULL,
    PRIMARY KEY (content, requester, operation)
);

-- A stub does not say who cancelled its operation, so each is taken for a person's refusal.
INSERT INTO archived_refusals
SELECT DISTINCT first_64_bits(substring(contents FROM start FOR 8)), coalesce(requester, 0), id
FROM archived, generate_series(1, length(contents), 8) AS start WHERE state IN ('rejected', 'cancelled') AND NOT is_read;

-- With synchronous_commit off, a crash can lose an attempt whose request was sent, and it would be sent again. So each statement
-- that writes turns it on for its transaction. A trigger takes no round trip, and unlike a session's setting it works behind a pooler.
-- +goose StatementBegin
CREATE FUNCTION commit_durably() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('synchronous_commit', 'on', true);
    RETURN NULL;
END
$$;
-- +goose StatementEnd

-- A migration that creates a table calls this for it.
-- +goose StatementBegin
CREATE PROCEDURE make_commits_durable(VARIADIC tables text[]) LANGUAGE plpgsql AS $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY tables LOOP
        EXECUTE format('CREATE TRIGGER commits_durably BEFORE INSERT OR UPDATE OR DELETE ON %I FOR EACH STATEMENT
            WHEN (current_setting(''synchronous_commit'') = ''off'') EXECUTE FUNCTION commit_durably()', name);
    END LOOP;
END
$$;
-- +goose StatementEnd

CALL make_commits_durable(
    'operations', 'revisions', 'runs', 'targets', 'pauses', 'replicas', 'outbox', 'events', 'streams', 'agent_keys', 'sign_ins',
    'set_aside', 'retention', 'repeats', 'posted_forms', 'milestones', 'search_entries', 'cap_charges', 'cap_totals', 'delegations',
    'people', 'login_links', 'gone_channels', 'lineage', 'archived', 'conversation_writes', 'sessions', 'object_reads',
    'tokens', 'lost_memberships', 'configuration', 'receipts_to_erase', 'undos_to_erase', 'archived_refusals');
