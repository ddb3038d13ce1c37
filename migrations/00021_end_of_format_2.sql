-- +goose Up

-- store.Migrate moves the operations just before this.
-- +goose StatementBegin
DO $$ BEGIN
    IF (SELECT count(*) FROM format_2_operations) <> (SELECT count(*) FROM operations) THEN
        RAISE 'not every operation has been moved to storage format 3';
    END IF;
END $$;
-- +goose StatementEnd

DROP TABLE format_2_operations, format_2_revisions, format_2_events, format_2_milestones;
DROP FUNCTION repeatable_as_of;

-- History's indexes are built only now, which is quicker than filling them row by row.
-- For the rules. No tool's name is empty. That condition keeps other queries from being planned with this index.
CREATE INDEX history_by_content ON history (fingerprint, counts_from(state, since)) WHERE NOT is_read AND tool <> '';
CREATE INDEX history_doubted ON history (fingerprint, doubted_until) WHERE doubted_until IS NOT NULL;
CREATE INDEX history_errored ON history (fingerprint, id) WHERE state = 'errored';
CREATE INDEX history_holding_a_key ON history (business_key, coalesce(key_held_until, 'infinity'))
    WHERE business_key IS NOT NULL;
CREATE INDEX history_by_resource ON history (resource_hash, id) WHERE resource_hash IS NOT NULL;
CREATE INDEX history_by_object ON history (object_hash, id) WHERE object_hash IS NOT NULL;
CREATE INDEX history_to_erase ON history (tool, since) WHERE NOT erased;

-- For lists. IDs are UUIDv7, so their order is the order of submission. `version <> 0` is like `tool <> ''` above.
CREATE INDEX history_by_state ON history (state, id) WHERE state <> 'succeeded';
CREATE INDEX history_by_agent ON history (agent, id) WHERE version <> 0;
CREATE INDEX history_by_tool ON history (tool, id) WHERE version <> 0;
CREATE INDEX history_by_target ON history (target, id) WHERE version <> 0;
CREATE INDEX history_by_run ON history (run, id) WHERE run <> '';
CREATE INDEX history_by_conversation ON history (conversation, id) WHERE conversation IS NOT NULL;
CREATE INDEX history_setbacks ON history (conversation, id)
    WHERE conversation IS NOT NULL AND state <> 'succeeded' AND NOT is_read;
CREATE INDEX history_undos ON history (undo_of) WHERE undo_of IS NOT NULL;
CREATE INDEX history_by_audience ON history USING gin (audience) WHERE version <> 0;
CREATE INDEX history_by_milestone ON history USING gin (milestones) WITH (fastupdate = off)
    WHERE milestones IS NOT NULL;
CREATE INDEX history_gone_wrong ON history (since) WHERE milestones && '{duplicate,not_confirmed,not_done}';
CREATE INDEX history_slow_approvals ON history (waited) WHERE waited >= 60;

-- Every three bytes in a row of each word, as a number.
-- +goose StatementBegin
CREATE FUNCTION trigrams(text bytea) RETURNS integer[] LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 1000 AS $$
DECLARE
    result integer[] := '{}';
    latest integer := 0; -- The last bytes of the current word, up to three.
BEGIN
    FOR i IN 0 .. length(text) - 1 LOOP
        latest := CASE WHEN get_byte(text, i) > ascii(' ') THEN (latest % 65536) * 256 + get_byte(text, i) ELSE 0 END;
        IF latest >= 65536 THEN
            result := result || latest;
        END IF;
    END LOOP;
    RETURN result;
END
$$;
-- +goose StatementEnd

-- New entries wait in the index's pending list, which searches scan, until background work merges them in a batch.
CREATE INDEX history_by_trigram ON history USING gin (trigrams(search_text || ' ' || id::text::bytea));

-- Earlier releases did not erase the undo of an erased write.
INSERT INTO undos_to_erase
SELECT undo.id FROM operations undo JOIN history undone ON undone.id = undo.undo_of
WHERE undone.erased AND NOT undo.erased
ON CONFLICT DO NOTHING;

ANALYZE history;
