-- +goose Up

-- OAuth tokens, encrypted under `secret_key`. `key_id` tells keys apart. A row with no `sealed` holds only a lease.
CREATE TABLE tokens (
    name         text COLLATE "C" PRIMARY KEY,
    key_id       bytea NOT NULL,
    sealed       bytea,
    obtained_at  timestamptz NOT NULL DEFAULT 'epoch',
    leased_until timestamptz, -- set while a replica is refreshing it
    wanted_at    timestamptz NOT NULL DEFAULT statement_timestamp()
);

-- Who vouched for the person: a hash of the provider's settings, or the configuration's `people`.
-- It is empty if an earlier release wrote the row, and 'ended' once the configuration has dropped it.
ALTER TABLE people ADD COLUMN source text NOT NULL DEFAULT '';

-- When the provider's word on the person runs out. It is NULL for someone under `people`.
ALTER TABLE people ADD COLUMN vouched_until timestamptz;

-- The person's key in `people`, which says who they are now. It is NULL if an earlier release wrote the row.
ALTER TABLE sign_ins ADD COLUMN person_key text COLLATE "C";

-- The provider's refresh token, if it gave one. Like `id_token`, it is encrypted under the sign-in's cookie.
ALTER TABLE sign_ins ADD COLUMN refresh_token bytea;

-- An operator's word that a cover may go on, although the provider cannot be asked about its giver.
ALTER TABLE delegations ADD COLUMN confirmed_until timestamptz, ADD COLUMN confirmed_by text NOT NULL DEFAULT '';

-- When a person was last found to have lost a group or an address. An empty `membership` stands for all of them.
-- An approval that was given before then, and rests on it, stays void even if they get it back.
CREATE TABLE lost_memberships (
    person     text COLLATE "C" NOT NULL,
    membership text COLLATE "C" NOT NULL,
    lost_at    timestamptz NOT NULL,
    PRIMARY KEY (person, membership)
);
CREATE INDEX lost_memberships_by_time ON lost_memberships (lost_at);

-- +goose StatementBegin
CREATE FUNCTION note_lost_memberships() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO lost_memberships
    SELECT DISTINCT OLD.key, had, statement_timestamp() FROM unnest(OLD.memberships) AS had
    WHERE had <> '' AND had <> ALL(NEW.memberships)
    ON CONFLICT (person, membership) DO UPDATE SET lost_at = excluded.lost_at;
    RETURN NULL;
END
$$;
-- +goose StatementEnd

CREATE TRIGGER loses_a_membership AFTER UPDATE OF memberships ON people
    FOR EACH ROW WHEN (NOT OLD.memberships <@ NEW.memberships) EXECUTE FUNCTION note_lost_memberships();

CREATE INDEX agent_keys_revoked ON agent_keys (agent, revoked_at) WHERE revoked_at IS NOT NULL;
