-- The lesson in one sentence. It is NULL while only cue words suggest that the correction is a lesson.
ALTER TABLE corrections ADD COLUMN lesson TEXT;
-- What a model calls a lesson that it found in the history.
ALTER TABLE corrections ADD COLUMN name TEXT;
-- How far a model is with a rule for such a lesson: 'waiting', 'asked' or 'done'.
ALTER TABLE corrections ADD COLUMN drafting TEXT NOT NULL DEFAULT 'waiting';
CREATE UNIQUE INDEX corrections_by_name ON corrections (project, name) WHERE name IS NOT NULL;

-- Only what was said in a conversation that a hook saw gets a `draft` job of its own.
ALTER TABLE corrections ADD COLUMN is_from_history INTEGER NOT NULL DEFAULT 0;
UPDATE corrections SET is_from_history = 1 WHERE id NOT IN (
    SELECT correction FROM sightings JOIN sessions ON sessions.name = sightings.session WHERE transcript IS NOT NULL
);

-- The revision whose typed messages are in `messages`.
ALTER TABLE sessions ADD COLUMN listed INTEGER NOT NULL DEFAULT 0;

-- The typed messages that the user has asked a model to read.
CREATE TABLE messages (
    key       TEXT NOT NULL UNIQUE,         -- as in `sightings`
    session   INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    at        INTEGER NOT NULL,
    digest    TEXT NOT NULL,                -- of the project and the whole text, by which copies are found
    cut_short INTEGER NOT NULL,             -- the user interrupted the answer
    state     TEXT NOT NULL,                -- 'waiting', 'asked', 'done', or 'copy' if it is never sent
    bytes     INTEGER NOT NULL,
    tokens    INTEGER NOT NULL,
    context   TEXT NOT NULL,
    words     TEXT NOT NULL
);
CREATE INDEX messages_by_session ON messages (session, state, bytes, tokens);
CREATE INDEX messages_by_digest ON messages (digest, at);

-- A conversation that began as a copy of another. The two count as one.
CREATE TABLE forks (
    session TEXT PRIMARY KEY,
    origin  TEXT NOT NULL
) WITHOUT ROWID;
