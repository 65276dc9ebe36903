-- One run's results, for store/read_coverage.c and store/read_history.c. ?1 is the run.

-- name: read_run
SELECT name, started_at, git_commit, git_branch, git_dirty FROM runs WHERE run_id = ?1;

-- name: read_labels
SELECT key, value FROM run_label WHERE run = ?1 ORDER BY key;

-- name: read_problems
SELECT kind, message, incomplete FROM problems WHERE run_id = ?1;

-- name: read_files
SELECT file.path, run_file.root, file.hash,
       file.path IN (SELECT path FROM run_file CROSS JOIN file ON id = file WHERE run = ?1 AND NOT newest)
FROM run_file CROSS JOIN file ON file.id = run_file.file
WHERE run_file.run = ?1 AND run_file.newest
ORDER BY file.path;

-- name: read_source
SELECT text FROM known_source WHERE hash = ?1;

-- name: read_item_id_bound
SELECT max(item) + 1 FROM item_state WHERE run = ?1;

-- The rows of one item follow each other.
-- name: read_items
SELECT item.id, item_state.side, item_state.state, (SELECT text FROM cause WHERE id = item_state.cause),
       item.kind, item.line, item.last_line, item.position, item.outcome, item.number, item.decision, item.text
FROM file
CROSS JOIN item ON item.file = file.id
CROSS JOIN item_state ON item_state.run = ?1 AND item_state.item = item.id
WHERE file.path = ?2 AND file.hash = ?3;

-- name: read_arrays
SELECT probe_array.id, probe_array.name, probe_array.side, (SELECT text FROM cause WHERE id = run_array.cause)
FROM run_array CROSS JOIN probe_array ON probe_array.id = run_array.array
WHERE run_array.run = ?1 AND EXISTS (SELECT 1 FROM run_probe WHERE run = ?1 AND array = run_array.array)
ORDER BY probe_array.name, probe_array.side;

-- name: read_probes
SELECT probe, name,
       (SELECT bits >> (probe % 32) & 1 FROM run_word WHERE run = ?1 AND array = ?2 AND word = probe / 32)
FROM run_probe WHERE run = ?1 AND array = ?2 ORDER BY probe;

-- The latest ?2 runs before ?1 that have its branch and its labels, latest first.
-- name: read_earlier_runs
SELECT earlier.id, earlier.name, (SELECT started_at FROM runs WHERE run_id = earlier.id)
FROM run AS this CROSS JOIN run AS earlier
WHERE this.id = ?1 AND (earlier.started_ns, earlier.id) < (this.started_ns, this.id)
  AND earlier.git_branch IS this.git_branch
  AND NOT EXISTS (SELECT key, value FROM run_label WHERE run = ?1
                  EXCEPT SELECT key, value FROM run_label WHERE run = earlier.id)
  AND NOT EXISTS (SELECT key, value FROM run_label WHERE run = earlier.id
                  EXCEPT SELECT key, value FROM run_label WHERE run = ?1)
ORDER BY earlier.started_ns DESC, earlier.id DESC LIMIT ?2;
