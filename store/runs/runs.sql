-- name: run_by_name
SELECT id FROM run WHERE name = ?1;

-- name: run_by_id_as_text
SELECT id FROM run WHERE CAST(id AS TEXT) = ?1;

-- name: runs_newest_first
SELECT id, name FROM run ORDER BY started_ns DESC, id DESC;

-- name: run_insert
INSERT INTO run (name, started_ns, git_commit, git_branch, git_dirty)
VALUES (?1, ?2, nullif(?3, ''), nullif(?4, ''), nullif(?5, -1)) RETURNING id;

-- name: run_update
UPDATE run SET started_ns = min(started_ns, ?2),
               git_commit = coalesce(git_commit, nullif(?3, '')),
               git_branch = coalesce(git_branch, nullif(?4, '')),
               git_dirty = coalesce(max(git_dirty, ?5), nullif(?5, -1))
WHERE id = ?1;

-- name: run_set_label
INSERT OR REPLACE INTO run_label VALUES (?1, ?2, ?3);

-- name: run_note_other_commit
INSERT OR IGNORE INTO problem (run, kind, message, incomplete)
SELECT id, 'mixed-commits', 'this run began at commit ' || git_commit || ', and also has results from ' || ?2, 0
FROM run WHERE id = ?1 AND git_commit <> nullif(?2, '');

-- name: run_forget_labels
DELETE FROM run_label WHERE run = ?1;

-- name: run_forget_jobs
UPDATE OR REPLACE job SET run = 0 WHERE run = ?1;

-- name: run_forget
DELETE FROM run WHERE id = ?1;

-- name: problem_add
INSERT INTO problem (run, kind, message, incomplete) VALUES (?1, ?2, ?3, ?4)
ON CONFLICT DO UPDATE SET incomplete = 1 WHERE excluded.incomplete > incomplete;

-- name: ctest_test_add
INSERT OR IGNORE INTO ctest_test VALUES (?1, ?2);

-- name: run_test_add
INSERT INTO run_test VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET inexact = ?3 WHERE ?3 AND inexact <> 1;

-- name: plain_kernel_add
INSERT OR IGNORE INTO plain_kernel VALUES (?1, ?2);
