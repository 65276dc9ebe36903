-- Dropping the runs, or the launches of the runs, that the temporary table `pruned` lists.

-- name: prune_begin
CREATE TEMP TABLE IF NOT EXISTS pruned (run INTEGER PRIMARY KEY);
DELETE FROM pruned;

-- name: prune_choose_run
INSERT INTO pruned VALUES (?1);

-- name: prune_choose_old
-- The latest ?1 runs stay, and so do those that started at ?2 or later.
INSERT INTO pruned
SELECT id FROM (SELECT id, started_ns FROM run ORDER BY started_ns DESC, id DESC LIMIT -1 OFFSET ?1)
WHERE started_ns < ?2;

-- name: prune_chosen
SELECT run FROM pruned;

-- name: prune_spare
DELETE FROM pruned WHERE run = ?1;

-- name: prune_spare_those_without_launches
DELETE FROM pruned WHERE NOT EXISTS (SELECT 1 FROM process WHERE run = pruned.run AND first_launch);

-- name: prune_chosen_names
SELECT name FROM run WHERE id IN pruned ORDER BY started_ns, id;

-- name: prune_launches
DELETE FROM launch WHERE id IN (
  SELECT launch.id FROM process CROSS JOIN launch ON launch.id BETWEEN first_launch AND last_launch
  WHERE process.run IN pruned);
DELETE FROM shape WHERE run IN pruned;

-- name: prune_keep_counts
UPDATE process SET first_launch = NULL, last_launch = NULL WHERE run IN pruned;
UPDATE launch_group SET example = NULL WHERE run IN pruned;
UPDATE run SET detail_pruned = 1 WHERE id IN pruned;

-- name: prune_runs
DELETE FROM process_group WHERE process IN (SELECT id FROM process WHERE run IN pruned);
DELETE FROM doubt WHERE run IN pruned;
DELETE FROM process_gpu WHERE process IN (SELECT id FROM process WHERE run IN pruned);
DELETE FROM process WHERE run IN pruned;
DELETE FROM launch_group WHERE run IN pruned;
DELETE FROM problem WHERE run IN pruned;
DELETE FROM run_label WHERE run IN pruned;
DELETE FROM job WHERE run IN pruned;
DELETE FROM plain_kernel WHERE run IN pruned;
DELETE FROM run_array WHERE run IN pruned;
DELETE FROM run_root WHERE run IN pruned;
DELETE FROM run_word WHERE run IN pruned;
DELETE FROM run_probe WHERE run IN pruned;
DELETE FROM run_file WHERE run IN pruned;
DELETE FROM run_test WHERE run IN pruned;
DELETE FROM test_nesting WHERE run IN pruned;
DELETE FROM test_program WHERE run IN pruned;
DELETE FROM ctest_test WHERE run IN pruned;
DELETE FROM run_total WHERE run IN pruned;
DELETE FROM test_word WHERE run IN pruned;
DELETE FROM test_file WHERE run IN pruned;
DELETE FROM item_state WHERE run IN pruned;
DELETE FROM run WHERE id IN pruned;

-- name: prune_unused
-- What all runs share, each after all that can refer to it.
DELETE FROM job WHERE run = 0 AND last_ns < (SELECT min(started_ns) FROM run);
DELETE FROM vector WHERE id NOT IN (SELECT vector FROM launch_group);
DELETE FROM vector_word WHERE vector NOT IN (SELECT id FROM vector);
DELETE FROM item_set WHERE id NOT IN (
  SELECT item_set FROM vector
  UNION ALL SELECT either_set FROM test_file
  UNION ALL SELECT device_set FROM test_file WHERE device_set <> either_set
  UNION ALL SELECT host_set FROM test_file WHERE host_set <> either_set);
DELETE FROM item_word WHERE item_set NOT IN (SELECT id FROM item_set);
DELETE FROM probe_array WHERE id NOT IN (SELECT array FROM run_array);
DELETE FROM unit_notes WHERE array NOT IN (SELECT id FROM probe_array);
DELETE FROM unit_system_file WHERE array NOT IN (SELECT id FROM probe_array);
DELETE FROM unit_exclude WHERE array NOT IN (SELECT id FROM probe_array);
DELETE FROM unit_build WHERE array NOT IN (SELECT id FROM probe_array);
DELETE FROM unit_file WHERE array NOT IN (SELECT id FROM probe_array);
DELETE FROM unit_problem WHERE array NOT IN (SELECT id FROM probe_array);
DELETE FROM unit_kernel WHERE array NOT IN (SELECT id FROM probe_array);
DELETE FROM compiled_kernel WHERE id NOT IN (SELECT compiled FROM unit_kernel);
DELETE FROM site WHERE array NOT IN (SELECT id FROM probe_array);
DELETE FROM file WHERE id NOT IN (SELECT file FROM unit_file);
DELETE FROM item WHERE file NOT IN (SELECT id FROM file);
DELETE FROM source WHERE hash NOT IN (SELECT hash FROM file);
DELETE FROM test WHERE id NOT IN (SELECT test FROM run_test) AND id NOT IN (SELECT around FROM test_nesting)
                   AND id NOT IN (SELECT test FROM test_program);
DELETE FROM program WHERE id NOT IN (SELECT program FROM test_program);
DELETE FROM kernel WHERE id NOT IN (SELECT kernel FROM launch_group UNION ALL SELECT kernel FROM compiled_kernel);
DELETE FROM gpu WHERE id NOT IN (SELECT gpu FROM process_gpu);

-- name: prune_free_pages
PRAGMA freelist_count;
