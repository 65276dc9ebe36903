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
