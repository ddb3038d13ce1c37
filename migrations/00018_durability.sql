-- +goose Up
-- +goose StatementBegin

-- With synchronous_commit off, a crash can lose a sent attempt, which would be sent again. So each statement that
-- writes turns it on. A trigger takes no round trip, and unlike a session's setting it works behind a pooler.
CREATE FUNCTION commit_durably() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('synchronous_commit', 'on', true);
    RETURN NULL;
END
$$;

-- A migration that creates a table calls this for it.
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

CALL make_commits_durable(
    'runs', 'targets', 'pauses', 'replicas', 'outbox', 'streams', 'agent_keys', 'sign_ins', 'set_aside', 'retention',
    'repeats', 'posted_forms', 'cap_charges', 'cap_totals', 'delegations', 'people', 'login_links',
    'gone_channels', 'lineage', 'archived', 'conversation_writes', 'sessions', 'object_reads', 'tokens',
    'lost_memberships', 'configuration', 'receipts_to_erase', 'undos_to_erase', 'archived_refusals');
-- +goose StatementEnd
