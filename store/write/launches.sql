-- name: process_find
SELECT id, shard_bytes, fate FROM process WHERE run = ?1 AND uid = ?2;

-- name: process_add
INSERT INTO process (run, uid, shard_bytes, fate, host, pid, rank, command, directory, started_ns)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, nullif(?7, -1), ?8, ?9, ?10) RETURNING id;

-- name: process_renew
UPDATE process SET shard_bytes = ?2, fate = ?3, first_launch = NULL, last_launch = NULL WHERE id = ?1;

-- name: process_set_launches
UPDATE process SET first_launch = ?2, last_launch = ?3 WHERE id = ?1;

-- name: process_gpu_add
INSERT OR IGNORE INTO process_gpu VALUES (?1, ?2, ?3);

-- name: process_uncount_groups
UPDATE launch_group
SET launches = launch_group.launches - part.launches,
    example = CASE WHEN example BETWEEN first_launch AND last_launch THEN NULL ELSE example END
FROM process_group AS part JOIN process ON process.id = part.process
WHERE part.process = ?1 AND launch_group.id = part.launch_group;

-- name: run_tests_settle
-- A process that died marks its own tests again, for good.
UPDATE run_test SET inexact = 0
WHERE run = ?1 AND inexact = 2 AND NOT EXISTS (SELECT 1 FROM process WHERE run = ?1 AND fate IN ('running', 'unknown'));

-- name: process_drop_empty_groups
DELETE FROM launch_group WHERE launches = 0 AND id IN (SELECT launch_group FROM process_group WHERE process = ?1);

-- name: process_drop_groups
DELETE FROM process_group WHERE process = ?1;

-- name: process_drop_shapes
DELETE FROM shape WHERE id IN (
  SELECT shape FROM process CROSS JOIN launch ON launch.id BETWEEN first_launch AND last_launch WHERE process.id = ?1);

-- name: process_drop_launches
DELETE FROM launch
WHERE id BETWEEN (SELECT first_launch FROM process WHERE id = ?1) AND (SELECT last_launch FROM process WHERE id = ?1);

-- name: group_count
UPDATE launch_group SET launches = launches + ?2 WHERE id = ?1;

-- name: group_set_example
UPDATE launch_group SET example = ?2 WHERE id = ?1 AND example IS NULL;

-- name: process_group_count
INSERT INTO process_group VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET launches = launches + excluded.launches;

-- name: shape_add
INSERT INTO shape VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14);

-- name: launch_next_id
SELECT coalesce(max(id), 0) + 1 FROM launch;

-- name: staging_begin
CREATE TEMP TABLE IF NOT EXISTS staging (
  position, arrival, shape, vector, start_ns, duration_ns, example_of, PRIMARY KEY (position, arrival)
) WITHOUT ROWID;

-- name: staging_add
INSERT INTO staging VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7);

-- name: staging_move
INSERT INTO launch (shape, vector, start_ns, duration_ns)
SELECT shape, vector, nullif(start_ns, 0), nullif(duration_ns, 0) FROM staging ORDER BY position, arrival;

-- name: staging_examples
SELECT example_of FROM staging ORDER BY position, arrival;
