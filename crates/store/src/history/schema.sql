CREATE TABLE sessions (
    id         INTEGER PRIMARY KEY,
    agent      TEXT NOT NULL,
    name       TEXT NOT NULL,               -- the agent's own id
    project    TEXT NOT NULL,
    root       TEXT NOT NULL,
    transcript TEXT,
    started    INTEGER NOT NULL,
    ended      INTEGER NOT NULL,
    revision   INTEGER NOT NULL DEFAULT 0,  -- goes up with each chunk
    studied    INTEGER NOT NULL DEFAULT 0,  -- the revision that the learner last read
    tokens     INTEGER NOT NULL DEFAULT 0,
    exposed    TEXT NOT NULL DEFAULT '',    -- a digest of the checks that it was last replayed against
    tally      TEXT,
    UNIQUE (agent, name, project)
);
CREATE INDEX sessions_by_time ON sessions (ended);
CREATE INDEX sessions_to_study ON sessions (id) WHERE studied < revision;

-- What one reading of a log or a transcript added, as log lines. A row for each event costs ten times as much to write.
CREATE TABLE chunks (
    id      INTEGER PRIMARY KEY,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    source  TEXT NOT NULL,
    body    BLOB NOT NULL
);
CREATE INDEX chunks_by_session ON chunks (session);
CREATE INDEX chunks_by_source ON chunks (source);

-- Which file first held each prompt. A fork copies earlier turns into a new file.
CREATE TABLE turns (
    line   TEXT PRIMARY KEY,
    source TEXT NOT NULL
) WITHOUT ROWID;

-- How far each log and transcript has been read.
CREATE TABLE cursors (
    path   TEXT PRIMARY KEY,
    offset INTEGER NOT NULL,
    stamp  TEXT NOT NULL,
    state  TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE corrections (
    id        INTEGER PRIMARY KEY,
    project   TEXT NOT NULL,
    quote     TEXT NOT NULL,
    category  TEXT NOT NULL,
    state     TEXT NOT NULL,
    rule      TEXT,
    extracted INTEGER NOT NULL DEFAULT 0    -- the extractor has had its one try
);
CREATE INDEX corrections_by_project ON corrections (project, rule);

CREATE TABLE sightings (
    correction INTEGER NOT NULL REFERENCES corrections ON DELETE CASCADE,
    key        TEXT NOT NULL,               -- the same however often its conversation is read
    agent      TEXT NOT NULL,
    session    TEXT NOT NULL,
    at         INTEGER NOT NULL,
    quote      TEXT NOT NULL,
    mistake    TEXT,
    accepted   TEXT,
    kept       INTEGER NOT NULL,
    praised    INTEGER NOT NULL,
    PRIMARY KEY (key, correction)
);
CREATE INDEX sightings_by_correction ON sightings (correction, at);

CREATE TABLE links (
    source INTEGER NOT NULL REFERENCES corrections ON DELETE CASCADE,
    target INTEGER NOT NULL REFERENCES corrections ON DELETE CASCADE,
    kind   TEXT NOT NULL,
    PRIMARY KEY (source, target, kind)
);

CREATE TABLE proposals (
    id         INTEGER PRIMARY KEY,
    project    TEXT NOT NULL,
    key        TEXT NOT NULL,               -- the same for the same idea, so that a rejection lasts
    at         INTEGER NOT NULL,
    origin     TEXT NOT NULL,
    why        TEXT NOT NULL,
    scope      TEXT NOT NULL,
    name       TEXT NOT NULL,
    body       TEXT NOT NULL,               -- the file that accepting it would write
    correction INTEGER REFERENCES corrections ON DELETE SET NULL,
    ruling     TEXT NOT NULL,
    UNIQUE (project, key)
);

-- A command that failed, and the one that then worked.
CREATE TABLE fixes (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    failed  TEXT NOT NULL,
    worked  TEXT NOT NULL,
    error   TEXT NOT NULL,
    PRIMARY KEY (session, failed, worked)
);

-- Rules that the user has looked at in `review`.
CREATE TABLE reviewed (file TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE model_calls (at INTEGER NOT NULL);

CREATE TABLE outcomes (
    project TEXT NOT NULL,
    rule    TEXT NOT NULL,
    at      INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    session INTEGER REFERENCES sessions ON DELETE CASCADE,
    PRIMARY KEY (project, rule, at, outcome)
) WITHOUT ROWID;
CREATE INDEX outcomes_by_session ON outcomes (session);

CREATE TABLE touches (
    rule     TEXT NOT NULL,
    at       INTEGER NOT NULL,
    response TEXT NOT NULL,
    session  INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    PRIMARY KEY (rule, at, response, session)
) WITHOUT ROWID;
CREATE INDEX touches_by_session ON touches (session);

CREATE TABLE exposures (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    rule    TEXT NOT NULL,
    reached INTEGER NOT NULL,
    PRIMARY KEY (session, rule)
) WITHOUT ROWID;

CREATE TABLE procedures (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    shape   TEXT NOT NULL,
    body    TEXT NOT NULL
);
CREATE INDEX procedures_by_session ON procedures (session, shape);

CREATE TABLE skills (
    name      TEXT PRIMARY KEY,
    project   TEXT NOT NULL,
    state     TEXT NOT NULL,
    shape     TEXT NOT NULL,
    body      TEXT NOT NULL,
    files     TEXT NOT NULL,
    active_at INTEGER NOT NULL
);

CREATE TABLE skill_uses (name TEXT NOT NULL, at INTEGER NOT NULL, PRIMARY KEY (name, at)) WITHOUT ROWID;
