-- Whether `tally` still says what the conversation's entries and corrections add up to. If not, it is counted again.
ALTER TABLE sessions ADD COLUMN is_counted INTEGER NOT NULL DEFAULT 0;
CREATE INDEX sessions_to_count ON sessions (id) WHERE NOT is_counted;
CREATE INDEX sessions_by_name ON sessions (name);

-- The conversations in which each message may have been typed. One that was moved to another project can have a `~`
-- and more after its name.
CREATE VIEW sighted_in AS
SELECT correction, key, sessions.id AS session FROM sightings
JOIN sessions ON name BETWEEN session AND session || '~~'
    AND (name = session OR substr(name, length(session) + 1, 1) = '~');

CREATE TRIGGER count_new_sighting AFTER INSERT ON sightings BEGIN
    UPDATE sessions SET is_counted = 0 WHERE is_counted AND id IN (SELECT session FROM sighted_in WHERE key = NEW.key);
END;

CREATE TRIGGER count_moved_sighting AFTER UPDATE OF correction, key ON sightings BEGIN
    UPDATE sessions SET is_counted = 0 WHERE is_counted AND id IN (SELECT session FROM sighted_in WHERE key = NEW.key);
END;

CREATE TRIGGER count_deleted_sighting BEFORE DELETE ON sightings BEGIN
    UPDATE sessions SET is_counted = 0 WHERE is_counted AND id IN (SELECT session FROM sighted_in WHERE key = OLD.key);
END;

CREATE TRIGGER count_changed_correction AFTER UPDATE OF state, lesson, rule ON corrections
WHEN (OLD.state = 'false') != (NEW.state = 'false')
    OR (coalesce(OLD.lesson, OLD.rule) IS NULL) != (coalesce(NEW.lesson, NEW.rule) IS NULL)
BEGIN
    UPDATE sessions SET is_counted = 0
    WHERE is_counted AND id IN (SELECT session FROM sighted_in WHERE correction = NEW.id);
END;

CREATE TRIGGER count_rewritten_chunk AFTER UPDATE OF body ON chunks BEGIN
    UPDATE sessions SET is_counted = 0 WHERE id = NEW.session;
END;

CREATE TRIGGER count_deleted_chunk AFTER DELETE ON chunks BEGIN
    UPDATE sessions SET is_counted = 0 WHERE id = OLD.session;
END;
