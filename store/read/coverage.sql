-- One run's results. ?1 is the run.

-- name: read_run
SELECT name, started_at, git_commit, git_branch, git_dirty, ending = 'ended' FROM runs WHERE run_id = ?1;

-- name: read_labels
SELECT key, value FROM run_label WHERE run = ?1 ORDER BY key;

-- name: read_problems
-- Death tests and forked workers die by the hundred, so those that fail no gate make one row.
SELECT kind, message, incomplete FROM problems WHERE run_id = ?1 AND (kind <> 'process-died' OR incomplete)
UNION ALL
SELECT kind, min(message) || iif(count(*) > 1, printf(' (and %d more like it)', count(*) - 1), ''), 0
FROM problems WHERE run_id = ?1 AND kind = 'process-died' AND NOT incomplete GROUP BY kind;

-- What went wrong elsewhere since this run was last started or joined, and so may be what the user means.
-- name: read_later_failure
SELECT coalesce((SELECT printf('run "%s"', name) FROM run WHERE id = later.run), 'an attempt at a run') ||
       ' came after this one, and ' || message || '; run the tests again, or name this run with --run'
FROM (SELECT run, last_ns, message FROM failed_job
      UNION ALL SELECT run, started_ns, 'it is still going on' FROM live_process) AS later
WHERE later.run <> ?1 AND last_ns > coalesce((SELECT max(first_ns) FROM job WHERE run = ?1),
                                             (SELECT max(started_ns) FROM process WHERE run = ?1),
                                             (SELECT started_ns FROM run WHERE id = ?1))
ORDER BY last_ns DESC LIMIT 1;

-- Units whose build gave up on the whole source, so that they have no sites.
-- name: read_plain_units
SELECT DISTINCT source, side, root FROM run_array CROSS JOIN probe_array ON id = run_array.array
WHERE run = ?1 AND NOT EXISTS (SELECT 1 FROM unit_file WHERE array = id)
  AND EXISTS (SELECT 1 FROM unit_problem WHERE array = id AND instr(message, 'compiled without probes'))
ORDER BY 1, 2;

-- name: read_build_excludes
SELECT DISTINCT globs FROM run_array CROSS JOIN unit_exclude USING (array) WHERE run = ?1;

-- A launch that set no bit tells of a kernel without probes only if every process told all, and there are probes
-- at the start of each function.
-- name: read_empty_vector
SELECT vector FROM (SELECT DISTINCT vector FROM launch_group WHERE run = ?1) AS used
WHERE NOT EXISTS (SELECT 1 FROM vector_word WHERE vector = used.vector)
  AND NOT EXISTS (SELECT 1 FROM problem WHERE run = ?1 AND kind <> 'build')
  AND NOT EXISTS (SELECT 1 FROM live_process WHERE run = ?1)
  AND NOT EXISTS (SELECT 1 FROM run_array CROSS JOIN probe_array ON id = array
                  WHERE run = ?1 AND side = 0 AND level IS NULL);

-- With those of a module with probes that have none themselves, like an excluded header's. ?2 is that vector.
-- name: read_plain_kernels
SELECT name FROM plain_kernel WHERE run = ?1
UNION
SELECT name FROM kernel
WHERE id IN (SELECT kernel FROM launch_group WHERE run = ?1 AND vector = ?2)
  AND id NOT IN (SELECT kernel FROM launch_group WHERE run = ?1 AND vector <> ?2)
ORDER BY 1;

-- No release measures what another built, so any unit that was measured will do.
-- name: read_some_notes
SELECT notes FROM run_array CROSS JOIN unit_notes USING (array) WHERE run = ?1 AND cause IS NULL LIMIT 1;

-- name: read_lowest_level
SELECT min(rank) FROM run_level WHERE run = ?1;

-- name: read_file_levels
-- The highest at which all of a file was built. Some of its lines may be only in a lower unit, as under an #if.
-- ?2 says whether the run has several levels.
SELECT file, side, min(rank) FROM (
  SELECT file, side, max(rank) AS rank FROM run_level CROSS JOIN unit_file USING (array) WHERE run = ?1
  GROUP BY file, side
  UNION ALL
  SELECT file, side, max(rank) FROM run_level CROSS JOIN site USING (array) CROSS JOIN item ON id = item AND kind = 0
  WHERE run = ?1 AND ?2 GROUP BY item, side)
GROUP BY file, side;

-- name: read_files
SELECT file.path, run_file.root, file.hash,
       file.path IN (SELECT path FROM run_file CROSS JOIN file ON id = file WHERE run = ?1 AND NOT newest),
       file.id
FROM run_file CROSS JOIN file ON file.id = run_file.file
WHERE run_file.run = ?1 AND run_file.newest
ORDER BY file.path;

-- name: read_source
SELECT text FROM known_source WHERE hash = ?1;

-- These two are walked side by side, in the order of both tables. Columns are packed, since each costs a call.
-- name: read_states
SELECT item * 8 + state * 2 + side, cause FROM item_state WHERE run = ?1 ORDER BY item;

-- name: read_items_from
SELECT id * 256 + kind, file, (line << 32) + last_line FROM item WHERE id >= ?1 ORDER BY id;

-- name: read_item_details
SELECT position, outcome, number, decision, text, begin_byte, end_byte FROM item WHERE id = ?1;

-- name: read_cause
SELECT text FROM cause WHERE id = ?1;

-- name: read_arrays
SELECT probe_array.id, probe_array.name, probe_array.side, (SELECT text FROM cause WHERE id = run_array.cause),
       listed_probes
FROM run_array CROSS JOIN probe_array ON probe_array.id = run_array.array
WHERE run_array.run = ?1 AND EXISTS (SELECT 1 FROM run_probe WHERE run = ?1 AND array = run_array.array)
ORDER BY probe_array.name, probe_array.side;

-- name: read_probes
SELECT probe, name FROM run_probe WHERE run = ?1 AND array = ?2 AND (probe >= ?3 OR name IS NOT NULL) ORDER BY probe;
