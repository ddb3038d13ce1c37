-- +goose Up

-- `folder` tells a copy of the private server's folder from the original. `beats` counts heartbeats. `last_noticed_at`
-- is as `noticed_at`, but stays when the incident is closed. It is never before what showed the loss, whatever the
-- clocks say.
ALTER TABLE lineage
    ADD COLUMN folder text NOT NULL DEFAULT '',
    ADD COLUMN beats bigint NOT NULL DEFAULT 0,
    ADD COLUMN last_noticed_at timestamptz NOT NULL DEFAULT 'epoch';

-- One row. `outline` is what package renames remembers of the configuration that was adopted last.
CREATE TABLE configuration (
    id      integer PRIMARY KEY DEFAULT 1 CHECK (id = 1),
    outline bytea NOT NULL
);

INSERT INTO configuration (outline) VALUES ('{}');
