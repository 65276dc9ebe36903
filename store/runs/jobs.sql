-- name: job_state
SELECT state FROM job WHERE run = ?1 AND uid = ?2;

-- name: job_set
INSERT INTO job VALUES (NULL, ?1, ?2, ?3, ?4, ?5, nullif(?6, ''), 0)
ON CONFLICT (run, uid) DO UPDATE
SET state = ?3, first_ns = min(first_ns, ?4), last_ns = max(last_ns, ?5),
    ctest_folder = coalesce(ctest_folder, excluded.ctest_folder);

-- name: jobs_open
SELECT id, state, uid, ctest_folder, first_ns FROM job WHERE state <> 'ended' AND state IN ('begun', 'running');

-- name: job_of_ctest
SELECT run, uid, ctest_folder, first_ns FROM job WHERE id = ?1 AND ctest_folder IS NOT NULL;

-- name: job_mark_part
UPDATE job SET is_part = 1 WHERE run = ?1 AND uid = ?2;

-- name: job_settle
UPDATE job SET state = ?2 WHERE id = ?1 AND state IN ('begun', 'running');

-- name: run_open_uids
SELECT uid, first_ns FROM job WHERE run = ?1 AND state IN ('begun', 'running')
UNION ALL SELECT uid, started_ns FROM live_process WHERE run = ?1;
