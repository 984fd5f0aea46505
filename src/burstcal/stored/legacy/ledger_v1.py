"""Version 1 of a project's ledger, in which each answer replaced the one before it."""

# All of a sequence's rows become one look. What came from a file with no sign of our sheets was
# another tool's label.
UPGRADE = """
ALTER TABLE asked ADD again INTEGER;
ALTER TABLE asked ADD guess TEXT;
ALTER TABLE asked ADD chance REAL;
ALTER TABLE answers ADD look INTEGER;
ALTER TABLE answers ADD manner TEXT;
ALTER TABLE answers ADD labeller TEXT;
ALTER TABLE answers ADD counts TEXT;
ALTER TABLE answers ADD notes TEXT;
ALTER TABLE answers ADD guess TEXT;
ALTER TABLE answers ADD chance REAL;
ALTER TABLE answers ADD n_images INTEGER;
DROP TRIGGER IF EXISTS no_update_in_answers;
UPDATE answers SET
    look = 0,
    labeller = (SELECT who FROM steps WHERE step = answers.step),
    n_images = json_array_length(images),
    manner = CASE
        WHEN origin = 'queue' THEN 'grid'
        WHEN design IS NOT NULL OR origin IN ('aimed', 'audit') THEN 'blind'
        WHEN (SELECT name FROM steps WHERE step = answers.step) = '' THEN 'picked'
        ELSE 'final'
    END;
CREATE TRIGGER no_update_in_answers BEFORE UPDATE ON answers
BEGIN SELECT RAISE(ABORT, 'the ledger only grows'); END;
"""
