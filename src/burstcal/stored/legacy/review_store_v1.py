"""Version 1 of the review store: one row for each sequence, which a new answer wrote over."""

SET_ASIDE = "ALTER TABLE answers RENAME TO answers_1;"
# Each answer becomes a step. Of a sequence's images, only the first was kept.
CARRY_OVER = """
INSERT INTO steps
SELECT rowid, 'answers', replace(saved_at, ' ', 'T') || '+00:00', '', '', '{}' FROM answers_1;
INSERT INTO answers (
    step, number, sequence, images, classes, details, whole, origin, weight, round, design,
    "order", look, manner, labeller, n_images
)
SELECT
    rowid, 0, sequence, CASE first_image WHEN '' THEN '[]' ELSE json_array(first_image) END,
    classes,
    (
        SELECT json_group_array(json_object(
            'image', key,
            'class', CASE WHEN value THEN json_extract(classes, '$[0]') ELSE 'empty' END,
            'present', json('true'), 'event', json('false')
        ))
        FROM json_each(frames) WHERE json_array_length(classes) = 1
    ),
    1, coalesce(origin, 'sample'), weight, round, design, "order", 0,
    CASE origin WHEN 'queue' THEN 'grid' ELSE 'blind' END, '', n_images
FROM answers_1 ORDER BY "order", sequence;
DROP TABLE answers_1;
"""
