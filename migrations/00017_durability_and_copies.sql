-- +goose Up

-- As in 00006, the strongest lock comes first.
LOCK TABLE operations;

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
    'people', 'login_links', 'gone_channels', 'lineage', 'archived', 'conversation_writes', 'sessions', 'object_reads');
