-- What `cucov runs` and `cucov launches` print. The columns' names are public.

-- name: listing_run_ids
SELECT id FROM run WHERE ?1 IN (0, id);

-- name: listing_totals_begin
CREATE TEMP TABLE IF NOT EXISTS listed_run (run INTEGER PRIMARY KEY, covered, missed, unmeasured);
DELETE FROM listed_run;

-- name: listing_totals_add
INSERT INTO listed_run VALUES (?1, ?2, ?3, ?4);

-- name: listing_runs
SELECT run_id, runs.name, started_at, runs.git_commit, runs.git_branch, runs.git_dirty,
       (SELECT group_concat(key || '=' || value, ' ') FROM run_label WHERE run = run_id) AS labels,
       hosts, gpus, archs, drivers, toolkits,
       (SELECT count(*) FROM process WHERE run = run_id) AS processes,
       (SELECT count(*) FROM run_test WHERE run = run_id) AS tests,
       (SELECT coalesce(sum(launches), 0) FROM launch_group WHERE run = run_id) AS launches,
       covered AS covered_lines, missed AS missed_lines, unmeasured AS unmeasured_lines,
       (SELECT count(*) FROM problems WHERE problems.run_id = runs.run_id) AS problems, ending
FROM listed_run JOIN runs ON run_id = listed_run.run JOIN run ON run.id = run_id
ORDER BY run.started_ns, run_id;

-- name: listing_runs_briefly
SELECT run_id AS id, runs.name, strftime('%Y-%m-%d %H:%M', started_at) AS "started (UTC)",
       substr(runs.git_commit, 1, 10) || CASE WHEN runs.git_dirty THEN '+dirty' ELSE '' END AS "commit",
       runs.git_branch AS branch, archs AS arch,
       (SELECT count(*) FROM run_test WHERE run = run_id) AS tests,
       (SELECT coalesce(sum(launches), 0) FROM launch_group WHERE run = run_id) AS launches,
       CASE WHEN missed AND covered * 10000 >= (covered + missed) * 9999 THEN '99.99%'
            WHEN covered + missed THEN printf('%.2f%%', 100.0 * covered / (covered + missed)) ELSE '-' END AS lines,
       (SELECT count(*) FROM problems WHERE problems.run_id = runs.run_id) AS problems, ending,
       (SELECT group_concat(key || '=' || value, ' ') FROM run_label WHERE run = run_id) AS labels
FROM listed_run JOIN runs ON run_id = listed_run.run JOIN run ON run.id = run_id
ORDER BY run.started_ns, run_id;

-- Below, ?1 is the run.

-- name: listing_detail_pruned
SELECT detail_pruned FROM run WHERE id = ?1;

-- name: listing_choices_begin
-- The kinds are those of enum filter_field.
CREATE TEMP TABLE IF NOT EXISTS chosen (kind, name, short, PRIMARY KEY (kind, name)) WITHOUT ROWID;
DELETE FROM chosen;
CREATE TEMP VIEW IF NOT EXISTS chosen_launch AS
SELECT * FROM launches
WHERE EXISTS (SELECT 1 FROM chosen WHERE kind = 0 AND name = test)
  AND EXISTS (SELECT 1 FROM chosen WHERE kind = 1 AND name = kernel);

-- name: listing_choose
INSERT INTO chosen VALUES (?1, ?2, iif(?3, short_name(?2), NULL));

-- name: listing_first_launch
SELECT min(first_launch) FROM process WHERE run = ?1;

-- name: listing_last_launch
SELECT max(last_launch) FROM process WHERE run = ?1;

-- Below, ?2 is an architecture or NULL, and ?3 and ?4 bound the ids.

-- name: listing_launches
SELECT * FROM chosen_launch
WHERE +run_id = ?1 AND (?2 IS NULL OR gpu_arch = ?2) AND launch_id BETWEEN ?3 AND ?4 ORDER BY launch_id;

-- name: listing_launches_briefly
SELECT launch_id AS id, process_id AS process, status,
       grid_x || ',' || grid_y || ',' || grid_z AS grid, block_x || ',' || block_y || ',' || block_z AS block,
       device, stream, CASE WHEN duration_ns THEN printf('%.1f', duration_ns / 1e3) END AS microseconds,
       vector_id AS vector, test,
       coalesce((SELECT short FROM chosen WHERE kind = 1 AND name = kernel), kernel) AS kernel
FROM chosen_launch
WHERE +run_id = ?1 AND (?2 IS NULL OR gpu_arch = ?2) AND launch_id BETWEEN ?3 AND ?4 ORDER BY launch_id;
