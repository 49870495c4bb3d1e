-- Advice that was heard is taken to be in the agent's mind up to this time.
ALTER TABLE touches ADD COLUMN in_mind_until INTEGER NOT NULL DEFAULT 0;
ALTER TABLE touches ADD COLUMN mended_at INTEGER;

-- The messages in which the user said the lesson of advice that was in force already.
CREATE TABLE advice_repeats (
    key  TEXT NOT NULL,
    rule TEXT NOT NULL,
    PRIMARY KEY (key, rule)
) WITHOUT ROWID;

-- A self-review used to be logged as a sending back, and so was stored as a stop with an unknown outcome.
INSERT OR IGNORE INTO touches (rule, at, response, session)
SELECT rule, at, 'reviewed', session FROM outcomes o
WHERE outcome = 'unknown' AND EXISTS (
    SELECT 1 FROM chunks c WHERE c.session = o.session AND instr(
        CAST(body AS TEXT),
        '{"at":' || o.at || ',"kind":"fired","rule":' || json_quote(o.rule)
            || ',"action":"suggest","response":"sent-back"'
    )
);
DELETE FROM outcomes
WHERE outcome = 'unknown'
    AND (rule, at, session) IN (SELECT rule, at, session FROM touches WHERE response = 'reviewed');

-- The turns were not counted, so half an hour stands in for them.
UPDATE touches SET in_mind_until = at + 30 * 60 * 1000;
