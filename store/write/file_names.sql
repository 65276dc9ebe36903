-- ?1 is the run. Where several roots give a file a name, the innermost decides.

-- name: alias_notes
SELECT notes FROM unit_notes
WHERE array = ?2 AND EXISTS (SELECT 1 FROM run_alias CROSS JOIN unit_file USING (file) WHERE run = ?1 AND array = ?2);

-- name: alias_prefix_size
SELECT max(length(CAST(prefix AS BLOB))) + 1 FROM run_alias WHERE run = ?1 AND long_path = ?2 AND hash = ?3;

-- name: alias_target
SELECT id FROM run_alias CROSS JOIN file USING (path, hash) WHERE run = ?1 AND file = ?2 ORDER BY root DESC;

-- name: alias_files
SELECT DISTINCT file FROM run_alias CROSS JOIN run_file USING (run, file) WHERE run = ?1;

-- name: alias_units
SELECT DISTINCT array FROM run_alias CROSS JOIN run_array USING (run) CROSS JOIN unit_file USING (array, file)
WHERE run = ?1;

-- name: alias_take_array
DELETE FROM run_array WHERE run = ?1 AND array = ?2 RETURNING cause, vouched_by, root, seen_ns;

-- name: alias_move_doubts
UPDATE OR REPLACE doubt SET array = ?3 WHERE run = ?1 AND array = ?2 RETURNING 1;

-- name: alias_take_words
DELETE FROM run_word WHERE run = ?1 AND array = ?2 RETURNING array, word, bits;

-- name: alias_take_tests
DELETE FROM test_file WHERE run = ?1 AND file = ?2 RETURNING device_set, host_set, test;

-- name: alias_items
-- The items of the set ?1, as they are in the file ?2.
SELECT new.id FROM set_item CROSS JOIN item AS old ON old.id = set_item.item
CROSS JOIN item AS new USING (line, kind, decision, outcome) WHERE item_set = ?1 AND new.file = ?2;

-- name: alias_drop_states
DELETE FROM item_state WHERE run = ?1 AND item IN (SELECT id FROM item WHERE file = ?2);

-- name: alias_drop_file
DELETE FROM run_file WHERE run = ?1 AND file = ?2;

-- name: alias_vectors
SELECT DISTINCT vector FROM launch_group CROSS JOIN vector_word USING (vector) WHERE run = ?1 AND array = ?2;

-- name: alias_vectors_begin
CREATE TEMP TABLE IF NOT EXISTS moved_vector (run, vector INTEGER PRIMARY KEY, new);
CREATE TEMP VIEW IF NOT EXISTS moved_group AS SELECT * FROM moved_vector CROSS JOIN launch_group USING (run, vector);

-- name: alias_vector_add
INSERT INTO moved_vector VALUES (?1, ?2, ?3);

-- name: alias_vectors_move
-- A merge can have brought the group that one moves to.
INSERT INTO launch_group SELECT NULL, run, test, kernel, gpu, new, launches, example FROM moved_group WHERE true
ON CONFLICT DO UPDATE SET launches = launches + excluded.launches, example = coalesce(example, excluded.example);
INSERT INTO process_group
SELECT process, target.id, part.launches
FROM moved_group JOIN process_group AS part ON part.launch_group = moved_group.id
JOIN launch_group AS target USING (run, test, kernel, gpu) WHERE target.vector = new
ON CONFLICT DO UPDATE SET launches = launches + excluded.launches;
DELETE FROM process_group WHERE launch_group IN (SELECT id FROM moved_group);
DELETE FROM launch_group WHERE id IN (SELECT id FROM moved_group);
UPDATE launch SET vector = (SELECT new FROM moved_vector WHERE moved_vector.vector = launch.vector)
WHERE id IN (SELECT launch.id FROM process CROSS JOIN launch ON launch.id BETWEEN first_launch AND last_launch
             CROSS JOIN moved_vector USING (run, vector) WHERE run = (SELECT run FROM moved_vector));
DELETE FROM moved_vector;
