-- ?1 is the run.

-- The latest ?2 runs before ?1 that ended well and have its branch and its labels, latest first.
-- name: read_earlier_runs
SELECT earlier.id, earlier.name, (SELECT started_at FROM runs WHERE run_id = earlier.id)
FROM run AS this CROSS JOIN run AS earlier
WHERE this.id = ?1 AND (earlier.started_ns, earlier.id) < (this.started_ns, this.id)
  AND earlier.git_branch IS this.git_branch AND (SELECT ending FROM runs WHERE run_id = earlier.id) = 'ended'
  AND NOT EXISTS (SELECT key, value FROM run_label WHERE run = ?1
                  EXCEPT SELECT key, value FROM run_label WHERE run = earlier.id)
  AND NOT EXISTS (SELECT key, value FROM run_label WHERE run = earlier.id
                  EXCEPT SELECT key, value FROM run_label WHERE run = ?1)
ORDER BY earlier.started_ns DESC, earlier.id DESC LIMIT ?2;

-- The latest run before it with its branch and its labels' keys, and with each of their comma-separated values.
-- name: read_run_with_all_jobs
WITH RECURSIVE part(key, value, rest) AS (
  SELECT key, NULL, value || ',' FROM run_label WHERE run = ?1
  UNION ALL
  SELECT key, substr(rest, 1, instr(rest, ',')), substr(rest, instr(rest, ',') + 1) FROM part WHERE rest <> ''
)
SELECT earlier.id FROM run AS this CROSS JOIN run AS earlier
WHERE this.id = ?1 AND (earlier.started_ns, earlier.id) < (this.started_ns, this.id)
  AND earlier.git_branch IS this.git_branch AND (SELECT ending FROM runs WHERE run_id = earlier.id) = 'ended'
  AND NOT EXISTS (SELECT key FROM run_label WHERE run = earlier.id EXCEPT SELECT key FROM part)
  AND NOT EXISTS (SELECT 1 FROM part WHERE part.value IS NOT NULL AND NOT EXISTS (
        SELECT 1 FROM run_label AS label
        WHERE label.run = earlier.id AND label.key = part.key
          AND instr(',' || label.value || ',', ',' || part.value)))
ORDER BY earlier.started_ns DESC, earlier.id DESC LIMIT 1;

-- name: read_is_part
SELECT 1 FROM partial_run WHERE run = ?1;

-- The run before ?1 that may know tests which ?1 only left out. A test that is merely gone may be deleted, so
-- either ?1 is known to be a part of something whole, or it is a strict subset at the same commit.
-- name: read_wider_run
WITH earlier AS NOT MATERIALIZED (
  SELECT other.id AS id, other.git_commit IS this.git_commit AS has_same_commit, other.started_ns AS started_ns
  FROM run AS this CROSS JOIN run AS other
  WHERE this.id = ?1 AND (other.started_ns, other.id) < (this.started_ns, this.id)
), own AS MATERIALIZED (
  SELECT test FROM run_test WHERE run = ?1
), related AS NOT MATERIALIZED (
  SELECT * FROM earlier WHERE EXISTS (SELECT 1 FROM ctest_test WHERE run = id)
                           OR EXISTS (SELECT 1 FROM run_test WHERE run = id AND test IN own)
)
SELECT coalesce(
  (SELECT id FROM related
   WHERE ?1 IN partial_run AND EXISTS (SELECT 1 FROM related WHERE id NOT IN partial_run)
   ORDER BY started_ns DESC, id DESC LIMIT 1),
  (SELECT id FROM (SELECT * FROM earlier WHERE has_same_commit ORDER BY started_ns DESC, id DESC LIMIT 50)
   WHERE EXISTS (SELECT 1 FROM own) AND (SELECT count(*) FROM run_test WHERE run = id) > (SELECT count(*) FROM own)
     AND NOT EXISTS (SELECT test FROM own EXCEPT SELECT test FROM run_test WHERE run = id)
   ORDER BY started_ns DESC, id DESC LIMIT 1), 0);

-- name: read_run_before
SELECT other.id FROM run AS this CROSS JOIN run AS other
WHERE this.id = ?1 AND (other.started_ns, other.id) < (this.started_ns, this.id)
ORDER BY other.started_ns DESC, other.id DESC LIMIT 1;
