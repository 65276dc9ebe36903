-- Reading one run of another database. ?1 is that run, unless a comment says otherwise.

-- name: merge_run_ids
SELECT id FROM run ORDER BY started_ns, id;

-- name: merge_run
SELECT name, started_ns, git_commit, git_branch, coalesce(git_dirty, -1), detail_pruned FROM run WHERE id = ?1;

-- name: merge_labels
SELECT key, value FROM run_label WHERE run = ?1;

-- name: merge_jobs
SELECT uid, state, first_ns, last_ns, ctest_folder FROM job WHERE run = ?1 AND last_ns >= ?2;

-- name: merge_jobs_without_run_start
SELECT min(last_ns) FROM job WHERE run = 0 AND last_ns > (SELECT coalesce(max(started_ns), 0) FROM run);

-- name: merge_plain_kernels
SELECT name FROM plain_kernel WHERE run = ?1;

-- name: merge_problems
SELECT kind, message, incomplete FROM problem WHERE run = ?1 ORDER BY id;

-- name: merge_sources
SELECT source.hash, source.text
FROM run_file CROSS JOIN file ON file.id = run_file.file CROSS JOIN source ON source.hash = file.hash
WHERE run_file.run = ?1;

-- name: merge_test_names
SELECT id, name FROM test
WHERE id IN (SELECT test FROM run_test WHERE run = ?1 UNION SELECT around FROM test_nesting WHERE run = ?1
             UNION SELECT test FROM test_program WHERE run = ?1);

-- name: merge_kernels
SELECT id, name FROM kernel WHERE id IN (SELECT kernel FROM launch_group WHERE run = ?1);

-- name: merge_gpus
SELECT * FROM gpu WHERE id IN (SELECT gpu FROM process CROSS JOIN process_gpu ON process = id WHERE run = ?1);

-- name: merge_arrays
SELECT probe_array.id, name, side, (SELECT notes FROM unit_notes WHERE array = probe_array.id),
       (SELECT text FROM cause WHERE id = run_array.cause), vouched_by, listed_probes, root, seen_ns
FROM run_array CROSS JOIN probe_array ON probe_array.id = run_array.array WHERE run_array.run = ?1;

-- name: merge_roots
SELECT root FROM run_root WHERE run = ?1;

-- name: merge_probe_names
SELECT array, probe, name FROM run_probe WHERE run = ?1;

-- name: merge_nestings
SELECT around, test, position FROM test_nesting WHERE run = ?1;

-- name: merge_ctest_tests
SELECT test FROM ctest_test WHERE run = ?1;

-- name: merge_programs
SELECT parts, test FROM test_program CROSS JOIN program ON id = program WHERE run = ?1;

-- name: merge_tests
SELECT test, inexact FROM run_test WHERE run = ?1;

-- name: merge_words
SELECT array, word, bits, 0 FROM run_word WHERE run = ?1
UNION ALL SELECT array, word, bits, test FROM test_word WHERE run = ?1;

-- name: merge_files
SELECT id, path, hash FROM run_file CROSS JOIN file ON id = file WHERE run = ?1;

-- name: merge_test_files
-- ?2 is a file.
SELECT device_set, host_set, test FROM test_file WHERE run = ?1 AND file = ?2;

-- name: merge_processes
SELECT id, uid, shard_bytes, fate, host, pid, coalesce(rank, -1), command, directory, started_ns,
       first_launch, last_launch
FROM process WHERE run = ?1 ORDER BY id;

-- name: merge_doubts
-- ?2 is a process.
SELECT array, first_word, words, text FROM doubt CROSS JOIN cause ON id = cause WHERE run = ?1 AND process = ?2;

-- Below, ?1 is the id of what is asked for, or of its process.

-- name: merge_item
SELECT line, kind, decision, outcome FROM item WHERE id = ?1;

-- name: merge_set_items
SELECT item FROM set_item WHERE item_set = ?1;

-- name: merge_shape
SELECT test, kernel, gpu, finished, grid_x, grid_y, grid_z, block_x, block_y, block_z, device, stream
FROM shape WHERE id = ?1;

-- name: merge_process_gpus
SELECT device, gpu FROM process_gpu WHERE process = ?1;

-- name: merge_process_groups
SELECT test, kernel, gpu, vector, part.launches, example
FROM process_group AS part CROSS JOIN launch_group ON launch_group.id = part.launch_group WHERE part.process = ?1;

-- name: merge_launches
SELECT id, shape, vector, start_ns, duration_ns FROM launch WHERE id BETWEEN ?1 AND ?2;

---- On the database that takes them in ----

-- name: merge_commits_differ
SELECT git_commit <> nullif(?2, '') FROM run WHERE name = ?1;

-- name: merge_label_find
SELECT value FROM run_label WHERE run = ?1 AND key = ?2;

-- name: merge_source_add
INSERT OR IGNORE INTO source VALUES (?1, ?2);

-- name: merge_array_voucher
SELECT vouched_by FROM run_array WHERE run = ?1 AND array = ?2;

-- name: merge_launch_add
INSERT INTO launch VALUES (?1, ?2, ?3, nullif(?4, 0), nullif(?5, 0));

-- name: merge_note_pruned
UPDATE run SET detail_pruned = 1 WHERE id = ?1 AND NOT detail_pruned;
