-- The reviewer's calls. `took` is NULL while a call runs. One that no model answered has no tokens, and is free.
CREATE TABLE review_calls (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    tokens INTEGER NOT NULL DEFAULT 0,
    took INTEGER,
    has_failed INTEGER NOT NULL DEFAULT 0
);
