-- The views. They hold no data, so a change of format drops them all and makes them again from this file.
--
-- They use nothing that the stock sqlite3 shell lacks. Those over launches avoid DISTINCT and GROUP BY, which
-- would keep a filter from reaching the tables, and fix the order of joins with CROSS JOIN where only one is good.
-- A column that is added must not share its name with one of another view, or users' joins become ambiguous.

---- Private helpers ----

CREATE VIEW set_item AS
SELECT item_word.item_set AS item_set, item_word.word * 32 + bit.n AS item
FROM item_word CROSS JOIN bit ON item_word.bits >> bit.n & 1;

-- Without what only the compiler runs. The text is NOTES_COMPILE_TIME.
CREATE VIEW counted_state AS
SELECT * FROM item_state
WHERE cause IS NULL OR cause NOT IN (SELECT id FROM cause WHERE text = 'only the compiler runs this');

CREATE VIEW item_result AS
SELECT run, item, CASE side WHEN 0 THEN 'device' ELSE 'host' END AS side,
       CASE WHEN state = 0 THEN 'covered' WHEN cause THEN 'unmeasured' ELSE 'missed' END AS state,
       CASE WHEN cause THEN (SELECT text FROM cause WHERE id = counted_state.cause)
            WHEN state = 3 THEN 'no code was generated' END AS cause
FROM counted_state;

-- `file` comes before `run_file`, so that a join on the path finds it by the index.
CREATE VIEW item_coverage AS
SELECT item_result.run AS run_id, file.path AS path, item.line AS line, item.kind AS kind,
       item.number AS number, item.text AS text, item.last_line AS last_line,
       item.file AS file, item.decision AS decision, item.outcome AS outcome,
       item_result.side AS side, item_result.state AS state, item_result.cause AS cause
FROM run
CROSS JOIN file
CROSS JOIN run_file ON run_file.run = run.id AND run_file.file = file.id
CROSS JOIN item ON item.file = run_file.file
CROSS JOIN item_result ON item_result.run = run_file.run AND item_result.item = item.id
WHERE run_file.newest;

CREATE VIEW launch_item AS
SELECT launch.id AS launch_id, file.path AS path, item.line AS line, item.kind AS kind,
       item.number AS number, item.text AS text
FROM launch
CROSS JOIN shape ON shape.id = launch.shape
CROSS JOIN vector ON vector.id = launch.vector
CROSS JOIN item_word ON item_word.item_set = vector.item_set
CROSS JOIN bit ON item_word.bits >> bit.n & 1
CROSS JOIN item NOT INDEXED ON item.id = item_word.word * 32 + bit.n
CROSS JOIN run_file ON run_file.run = shape.run AND run_file.file = item.file AND run_file.newest
CROSS JOIN file NOT INDEXED ON file.id = item.file;

CREATE VIEW run_gpu AS
SELECT process.run AS run_id, gpu.name AS name, gpu.arch AS arch, gpu.driver AS driver, gpu.toolkit AS toolkit
FROM process CROSS JOIN process_gpu ON process_gpu.process = process.id CROSS JOIN gpu ON gpu.id = process_gpu.gpu;

CREATE VIEW run_version AS SELECT run, file, path, newest, hash, root FROM file CROSS JOIN run_file ON file = id;

-- How a root is spelt in paths: in full, and from each root around it. '0' is the character after '/'.
CREATE VIEW run_prefix AS
SELECT run, root, root AS prefix FROM run_root
UNION ALL
SELECT run, inside.root, substr(inside.root, length(around.root) + 2)
FROM run_root AS around JOIN run_root AS inside USING (run)
WHERE inside.root > around.root || '/' AND inside.root < around.root || '0';

-- Files with a `long_path` that a run also knows by their `path` below a root.
CREATE VIEW run_alias AS
SELECT spelt.run AS run, file.id AS file, file.path AS long_path, file.hash AS hash, spelt.root AS root, prefix,
       substr(file.path, length(prefix) + 2) AS path
FROM run_prefix AS spelt CROSS JOIN file ON file.path > prefix || '/' AND file.path < prefix || '0'
WHERE EXISTS (SELECT 1 FROM run_version AS known
              WHERE known.run = spelt.run AND known.path = substr(file.path, length(prefix) + 2)
                AND (known.root = prefix OR known.hash = file.hash AND spelt.root IN (prefix, known.root)));

-- `rank` is as in enum level.
CREATE VIEW run_level AS
SELECT run, array, side, level,
       CASE level WHEN 'line' THEN 0 WHEN 'branch' THEN 1 WHEN 'condition' THEN 2 WHEN 'mcdc' THEN 3 END AS rank
FROM run_array CROSS JOIN probe_array ON id = array;

-- One that ran out of our sight is taken for dead if the job that started it has ended.
CREATE VIEW live_process AS
SELECT id, run, uid, started_ns FROM process
WHERE fate <> 'ended' AND (fate = 'running' OR fate = 'unknown' AND NOT EXISTS (
  SELECT 1 FROM job WHERE job.run = process.run AND state = 'ended' AND first_ns <= started_ns
                      AND (started_ns <= last_ns OR ctest_folder IS NOT NULL)));

CREATE VIEW failed_job AS
SELECT run, last_ns, CASE state WHEN 'killed' THEN 'cancelled' ELSE state END AS kind,
       CASE state
         WHEN 'running' THEN 'it is still going on, or was killed on another machine or in another container'
         WHEN 'killed' THEN 'it was killed before its command had ended, so tests may be missing'
         WHEN 'cancelled' THEN 'it was cancelled before its command had ended, so tests may be missing'
         WHEN 'unstarted' THEN 'its command could not be started'
         ELSE iif(uid = '', 'a process could record nothing, so what only it ran shows as missed or not at all',
                  'it could not be recorded in full') || '; its standard error has the cause, such as a full disk'
       END AS message
FROM job WHERE state <> 'ended' AND state <> 'begun';

-- Several jobs may each run a part, and so all.
CREATE VIEW partial_run AS SELECT run FROM job GROUP BY run HAVING count(*) = 1 AND max(is_part);

-- The copies of kernels that a run holds. The second is for finding those of one name.
CREATE VIEW run_kernel AS
SELECT run, array, kernel, function, compiled, first_word, words, unit_kernel.cause AS cause, run_array.cause AS unit_cause
FROM run_array CROSS JOIN unit_kernel USING (array);

CREATE VIEW named_kernel AS
SELECT run, kernel, compiled, unit_kernel.cause AS cause FROM unit_kernel CROSS JOIN run_array USING (array);

-- Launches are of the kernel whose bits they set. Those that set none are of the only one with their name, if any.
CREATE VIEW kernel_launch AS
SELECT *, coalesce(by_bits, (SELECT min(compiled) FROM named_kernel WHERE run = launches.run AND kernel = launches.kernel
                             GROUP BY kernel HAVING min(compiled) = max(compiled))) AS compiled
FROM (SELECT run, test, kernel, gpu, vector, launches,
             (SELECT compiled FROM vector_word CROSS JOIN unit_kernel USING (array)
              WHERE vector = launch_group.vector AND unit_kernel.kernel = launch_group.kernel
                AND word >= first_word AND word < first_word + words) AS by_bits
      FROM launch_group) AS launches;

-- What is known of a kernel. The lowest rank wins:
--   0 it ran, 1 it may have run unseen, 2 a process would have seen it run, 3 that process measured nothing
-- With + all parts have the same affinities, without which a filter on the run would not reach them.
CREATE VIEW kernel_fact AS
SELECT run, +compiled AS compiled, iif(unit_cause, 3, 2) AS rank,
       +(SELECT text FROM cause WHERE id = unit_cause) AS cause, 0 AS launches
FROM run_kernel
UNION ALL
SELECT run, +compiled, 0, NULL, 0 FROM run_kernel AS own
WHERE EXISTS (SELECT 1 FROM run_word
              WHERE run = own.run AND array = own.array AND word >= first_word AND word < first_word + words)
UNION ALL
SELECT run, +compiled, 1, +(SELECT text FROM cause WHERE id = run_kernel.cause), 0 FROM run_kernel
WHERE cause AND unit_cause IS NULL
UNION ALL
SELECT run, +compiled, 1, +(SELECT text FROM cause WHERE id = doubt.cause), 0
FROM doubt CROSS JOIN unit_kernel USING (array, first_word) WHERE unit_kernel.words
UNION ALL
SELECT run, +compiled,
       iif(by_bits OR EXISTS (SELECT 1 FROM named_kernel WHERE run = launch.run AND kernel = launch.kernel AND cause), 0, 3),
       NULL, +launches
FROM kernel_launch AS launch WHERE compiled
UNION ALL
SELECT run, +own.compiled, 1, 'a launch under its name reported nothing', 0
FROM kernel_launch CROSS JOIN named_kernel AS own USING (run, kernel) WHERE by_bits IS NULL
UNION ALL
SELECT run, +compiled, 1, 'a kernel with its name ran without probes', 0
FROM plain_kernel CROSS JOIN kernel USING (name) CROSS JOIN named_kernel USING (run) WHERE named_kernel.kernel = kernel.id
UNION ALL
SELECT run, +compiled, 1, 'a process could not collect all that ran', 0
FROM problem CROSS JOIN run_kernel USING (run) WHERE kind IN ('kernel-unseen', 'ring-lost', 'out-of-memory');

-- A filter on the run passes through a window, where it would stop at GROUP BY.
CREATE VIEW kernel_state AS
SELECT run, compiled_kernel.id AS id, kernel.name AS kernel, template, file, line, launches, rank, cause
FROM (SELECT run, compiled, rank, cause, sum(launches) OVER facts AS launches, row_number() OVER facts AS place
      FROM kernel_fact
      WINDOW facts AS (PARTITION BY run, compiled ORDER BY rank, cause
                       ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING))
CROSS JOIN compiled_kernel ON compiled_kernel.id = compiled
CROSS JOIN run_file USING (run, file)
CROSS JOIN kernel ON kernel.id = compiled_kernel.kernel
WHERE place = 1 AND newest;

---- Public ----

CREATE VIEW runs AS
SELECT id AS run_id, name, strftime('%Y-%m-%dT%H:%M:%fZ', started_ns / 1e9, 'unixepoch') AS started_at,
       git_commit, git_branch, git_dirty, detail_pruned,
       (SELECT group_concat(DISTINCT host) FROM process WHERE process.run = run.id) AS hosts,
       (SELECT group_concat(DISTINCT name) FROM run_gpu WHERE run_id = run.id) AS gpus,
       (SELECT group_concat(DISTINCT arch) FROM run_gpu WHERE run_id = run.id) AS archs,
       (SELECT group_concat(DISTINCT driver) FROM run_gpu WHERE run_id = run.id) AS drivers,
       (SELECT group_concat(DISTINCT toolkit) FROM run_gpu WHERE run_id = run.id) AS toolkits,
       coalesce((SELECT min(kind) FROM failed_job WHERE failed_job.run = run.id),
                (SELECT 'running' FROM live_process WHERE live_process.run = run.id), 'ended') AS ending
FROM run;

CREATE VIEW run_labels AS SELECT run AS run_id, key, value FROM run_label;

CREATE VIEW process_gpus AS
SELECT process_gpu.process AS process_id, process_gpu.device AS device,
       gpu.name AS gpu, gpu.arch AS arch, gpu.driver AS driver, gpu.toolkit AS toolkit
FROM process_gpu JOIN gpu ON gpu.id = process_gpu.gpu;

CREATE VIEW processes AS
SELECT id AS process_id, run AS run_id, host, rank, command,
       (SELECT group_concat(DISTINCT gpu) FROM process_gpus WHERE process_id = process.id) AS gpu,
       (SELECT group_concat(DISTINCT arch) FROM process_gpus WHERE process_id = process.id) AS arch,
       fate = 'ended' AS ended,
       (SELECT max(driver) FROM process_gpus WHERE process_id = process.id) AS driver,
       (SELECT max(toolkit) FROM process_gpus WHERE process_id = process.id) AS toolkit,
       pid, directory, strftime('%Y-%m-%dT%H:%M:%fZ', started_ns / 1e9, 'unixepoch') AS process_started_at
FROM process;

CREATE VIEW tests AS
SELECT run_test.run AS run_id, test.name AS test, run_test.inexact <> 0 AS inexact
FROM run_test JOIN test ON test.id = run_test.test;

-- BETWEEN adds nothing to the meaning. It lets a filter on the run or the process find its launches.
CREATE VIEW launches AS
SELECT launch.id AS launch_id, process.id AS process_id, process.run AS run_id,
       test.name AS test, kernel.name AS kernel,
       CASE WHEN shape.finished THEN 'finished' ELSE 'unfinished' END AS status,
       grid_x, grid_y, grid_z, block_x, block_y, block_z, device, stream,
       launch.start_ns AS start_ns, launch.duration_ns AS duration_ns, launch.vector AS vector_id,
       (SELECT arch FROM gpu WHERE id = shape.gpu) AS gpu_arch
FROM launch
JOIN shape ON shape.id = +launch.shape
JOIN process ON process.id = +shape.process AND launch.id BETWEEN process.first_launch AND process.last_launch
CROSS JOIN test ON test.id = shape.test
CROSS JOIN kernel ON kernel.id = shape.kernel;

CREATE VIEW launch_groups AS
SELECT launch_group.run AS run_id, test.name AS test, kernel.name AS kernel,
       (SELECT arch FROM gpu WHERE id = launch_group.gpu) AS gpu_arch,
       launch_group.vector AS vector_id, launch_group.launches AS launches, launch_group.example AS launch_id
FROM launch_group
CROSS JOIN test ON test.id = launch_group.test
CROSS JOIN kernel ON kernel.id = launch_group.kernel;

CREATE VIEW launch_group_lines AS
SELECT launch_group.run AS run_id, test.name AS test, kernel.name AS kernel, launch_group.vector AS vector_id,
       launch_group.launches AS launches, file.path AS path, item.line AS line
FROM launch_group
CROSS JOIN vector ON vector.id = launch_group.vector
CROSS JOIN item_word ON item_word.item_set = vector.item_set
CROSS JOIN bit ON item_word.bits >> bit.n & 1
CROSS JOIN item NOT INDEXED ON item.id = item_word.word * 32 + bit.n AND item.kind = 0
CROSS JOIN run_file ON run_file.run = launch_group.run AND run_file.file = item.file AND run_file.newest
CROSS JOIN file NOT INDEXED ON file.id = item.file
CROSS JOIN test ON test.id = launch_group.test
CROSS JOIN kernel ON kernel.id = launch_group.kernel;

CREATE VIEW vectors AS
SELECT vector_word.vector AS vector_id, probe_array.name AS array, word, bits
FROM vector_word CROSS JOIN probe_array ON probe_array.id = vector_word.array;

CREATE VIEW launch_probes AS
SELECT launch.id AS launch_id, probe_array.name AS array, vector_word.word * 32 + bit.n AS probe
FROM launch
CROSS JOIN vector_word ON vector_word.vector = launch.vector
CROSS JOIN probe_array ON probe_array.id = vector_word.array
CROSS JOIN bit ON vector_word.bits >> bit.n & 1;

CREATE VIEW launch_lines AS SELECT launch_id, path, line FROM launch_item WHERE kind = 0;

CREATE VIEW launch_branches AS
SELECT launch_id, path, line, number AS branch, text AS label FROM launch_item WHERE kind = 2;

CREATE VIEW test_lines AS
SELECT run_file.run AS run_id, test.name AS test, file.path AS path, item.line AS line
FROM run_file
JOIN file ON file.id = run_file.file
CROSS JOIN test_file ON test_file.run = run_file.run AND test_file.file = run_file.file
CROSS JOIN test ON test.id = test_file.test
CROSS JOIN item_word ON item_word.item_set = test_file.either_set
CROSS JOIN bit ON item_word.bits >> bit.n & 1
CROSS JOIN item NOT INDEXED ON item.id = item_word.word * 32 + bit.n
WHERE run_file.newest AND item.kind = 0;

CREATE VIEW probe_coverage AS
SELECT run_id, array, probe, side,
       CASE WHEN hit THEN 'covered' WHEN cause IS NULL THEN 'missed' ELSE 'unmeasured' END AS state,
       name AS probe_name, CASE WHEN hit THEN NULL ELSE cause END AS cause
FROM (
  SELECT run_probe.run AS run_id, probe_array.name AS array, run_probe.probe AS probe, run_probe.name AS name,
         CASE probe_array.side WHEN 0 THEN 'device' ELSE 'host' END AS side,
         (SELECT bits >> (run_probe.probe % 32) & 1 FROM run_word
          WHERE run = run_probe.run AND array = run_probe.array AND word = run_probe.probe / 32) AS hit,
         (SELECT text FROM cause WHERE id = run_array.cause) AS cause
  FROM run_probe
  JOIN run_array ON run_array.run = run_probe.run AND run_array.array = run_probe.array
  JOIN probe_array ON probe_array.id = run_probe.array
);

CREATE VIEW line_coverage AS SELECT run_id, path, line, side, state, cause FROM item_coverage WHERE kind = 0;

CREATE VIEW function_coverage AS
SELECT run_id, path, line, text AS function, side, state, cause, last_line FROM item_coverage WHERE kind = 1;

CREATE VIEW branch_coverage AS
SELECT run_id, path, line, number AS branch, side, state, cause, text AS label FROM item_coverage WHERE kind = 2;

CREATE VIEW condition_coverage AS
SELECT run_id, path, line, number AS condition, side, state, cause, text AS label
FROM item_coverage WHERE kind = 3;

CREATE VIEW kernel_coverage AS
SELECT run AS run_id, kernel, (SELECT path FROM file WHERE id = file) AS path, line,
       CASE rank WHEN 0 THEN 'covered' WHEN 2 THEN 'missed' ELSE 'unmeasured' END AS state, launches,
       cause AS kernel_cause
FROM kernel_state;

-- Each operand's true value, with its false one. A value that was missed settles the operand's state.
CREATE VIEW mcdc_coverage AS
SELECT yes.run_id AS run_id, yes.path AS path, yes.line AS line, yes.number AS decision, yes.outcome / 2 AS condition,
       yes.side AS side, iif(no.state = 'missed' OR yes.state = 'covered', no.state, yes.state) AS state,
       CASE WHEN yes.state = no.state THEN iif(yes.state = 'missed' AND no.cause IS NULL, NULL, yes.cause)
            WHEN no.state = 'missed' OR yes.state = 'covered' THEN no.cause ELSE yes.cause END AS cause,
       iif(yes.state = 'missed', yes.text, NULL) AS to_show_true, iif(no.state = 'missed', other.text, NULL) AS to_show_false
FROM item_coverage AS yes
CROSS JOIN item AS other ON other.file = yes.file AND other.line = yes.line AND other.kind = 4
                        AND other.decision = yes.decision AND other.outcome = yes.outcome + 1
CROSS JOIN item_result AS no ON no.run = yes.run_id AND no.item = other.id AND no.side = yes.side
WHERE yes.kind = 4 AND yes.outcome % 2 = 0;

-- With + the first part has the affinities of the others, which SQLite demands before it joins each on its own.
CREATE VIEW problems AS
SELECT run AS run_id, +kind AS kind, +message AS message, +incomplete AS incomplete FROM problem
UNION ALL
SELECT run, CASE fate WHEN 'running' THEN 'process-running' ELSE 'process-died' END,
       'process ' || pid || ' on ' || host || ' (' || command || ') ' ||
       CASE fate
         WHEN 'died' THEN 'did not call exit: it crashed, was killed, or called _exit or exec'
         WHEN 'running' THEN 'was still running when its results were last read; the rest comes when it ends'
         ELSE 'died or is still running; what it ran last may be missing'
       END, EXISTS (SELECT 1 FROM live_process WHERE live_process.id = process.id)
FROM process WHERE fate <> 'ended'
UNION ALL
SELECT run, +kind, +message, 1 FROM failed_job WHERE run
UNION ALL
SELECT run, 'file-versions',
       path || ' changed between builds, so this run saw ' ||
       (SELECT count(*) FROM run_version WHERE run = old.run AND path = old.path) ||
       ' versions of it; only the newest is shown. Rebuild everything and start a new run', 0
FROM (SELECT run, file, path FROM run_file CROSS JOIN file ON id = file WHERE NOT newest) AS old
WHERE file = (SELECT min(file) FROM run_version WHERE run = old.run AND path = old.path AND NOT newest)
UNION ALL
SELECT id, 'mixed-levels',
       'units were built at different levels (' ||
       (SELECT group_concat(DISTINCT level) FROM run_level WHERE run_level.run = run.id) ||
       '), so a decision that ran in one may not be recorded; rebuild with one CUCOV_LEVEL', 0
FROM run WHERE (SELECT count(DISTINCT level) FROM run_level WHERE run_level.run = run.id) > 1;
