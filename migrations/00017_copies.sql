-- +goose Up

-- Receipts at targets whose operations have been erased here. A row goes once the target has erased its copy of the
-- result. `place` is a hash of the target's address and account, by which it is found after a rename. It may be empty.
CREATE TABLE receipts_to_erase (
    target text COLLATE "C" NOT NULL,
    place  text COLLATE "C" NOT NULL,
    marker text COLLATE "C" NOT NULL,
    PRIMARY KEY (target, place, marker)
);
CREATE INDEX receipts_to_erase_by_place ON receipts_to_erase (place);

-- Undos of erased operations. An undo's parameters are made from that content, so it is erased as soon as it has ended.
CREATE TABLE undos_to_erase (operation uuid PRIMARY KEY);

-- The content of archived writes whose equals no grant may cover, such as refused ones. Hashes are as in `archived`.
CREATE TABLE archived_refusals (
    content   bigint NOT NULL,
    requester bigint NOT NULL,
    operation uuid NOT NULL,
    PRIMARY KEY (content, requester, operation)
);

-- A stub does not say who cancelled its operation, so each is taken for a person's refusal.
INSERT INTO archived_refusals
SELECT DISTINCT first_64_bits(substring(contents FROM start FOR 8)), coalesce(requester, 0), id
FROM archived, generate_series(1, length(contents), 8) AS start
WHERE state IN ('rejected', 'cancelled') AND NOT is_read;
