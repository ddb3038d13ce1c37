-- +goose Up

-- Finds all that was decided under a grant or a cover. An event names that only in its note, whose words never change.
-- The expression and the condition are spelled as in package audit, or the planner would not use the index.
CREATE INDEX events_by_delegation ON events (substring(note FROM '.* the [a-z]{5} ([0-9a-f-]{36})'))
    WHERE kind = 'grant_used' OR starts_with(note, 'In place of ');

-- Every page asks whether something that its reader approved has lately come to nothing.
CREATE INDEX milestones_not_done ON milestones (at) WHERE milestone = 'not_done';
