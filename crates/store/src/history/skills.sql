-- Whether the user chose the skill's name, so that a model leaves it.
ALTER TABLE skills ADD COLUMN is_named INTEGER NOT NULL DEFAULT 0;
-- Whether the text is a model's, and not a bare list of the recorded steps.
ALTER TABLE skills ADD COLUMN is_written INTEGER NOT NULL DEFAULT 0;
-- The installed skill to which accepting this draft adds its text.
ALTER TABLE skills ADD COLUMN merges_into TEXT;
