-- Why the extractor is left alone for a while. It has at most one row.
CREATE TABLE extractor_pause (
    settings    TEXT NOT NULL,              -- a digest of the settings that failed
    failures    INTEGER NOT NULL,           -- in a row
    until       INTEGER NOT NULL,
    asked_until INTEGER NOT NULL,           -- from the server's Retry-After
    cause       TEXT NOT NULL
);
