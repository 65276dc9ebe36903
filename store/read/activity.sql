-- Tests, kernels and launches, for store/read/activity.c and store/read/line.c. ?1 is the run.

-- name: read_test_sets
SELECT test.name, test_file.device_set, test_file.host_set
FROM run_file
CROSS JOIN test_file ON test_file.run = run_file.run AND test_file.file = run_file.file
CROSS JOIN test ON test.id = test_file.test
WHERE run_file.run = ?1 AND run_file.newest;

-- name: read_test_words
SELECT array, word, bits FROM test_word WHERE run = ?1 AND test = (SELECT id FROM test WHERE name = ?2);

-- ?2 is an architecture. The rows of one vector follow each other.
-- name: read_groups
SELECT test.name, kernel.name, launch_group.vector, vector.item_set, sum(launches), min(example)
FROM launch_group
CROSS JOIN test ON test.id = launch_group.test
CROSS JOIN kernel ON kernel.id = launch_group.kernel
CROSS JOIN vector ON vector.id = launch_group.vector
WHERE launch_group.run = ?1 AND (?2 IS NULL OR launch_group.gpu IN (SELECT id FROM gpu WHERE arch = ?2))
GROUP BY launch_group.vector, launch_group.test, launch_group.kernel
ORDER BY launch_group.vector, launch_group.test, launch_group.kernel;

-- Like read_groups, for the launch ?3 alone.
-- name: read_launch
SELECT test, kernel, vector_id, (SELECT item_set FROM vector WHERE id = vector_id), 1, launch_id
FROM launches WHERE launch_id = ?3 AND +run_id = ?1 AND (?2 IS NULL OR gpu_arch = ?2);

-- A unit serves the architecture ?2 if it was built for it, or ran on it. Where none of a source's units is
-- known to, any of them might.
-- name: read_items_of_other_archs
WITH unit AS MATERIALIZED (
  SELECT probe_array.id AS id, probe_array.source AS source, probe_array.arch AS arch,
         rtrim(probe_array.arch, 'af') = ?2 OR probe_array.id IN (
           SELECT array FROM launch_group CROSS JOIN vector_word USING (vector)
           WHERE run = ?1 AND gpu IN (SELECT id FROM gpu WHERE arch = ?2)) AS serves
  FROM run_array CROSS JOIN probe_array ON probe_array.id = run_array.array
  WHERE run_array.run = ?1 AND probe_array.side = 0 AND probe_array.source IS NOT NULL
), other AS (
  SELECT id FROM unit WHERE NOT serves AND arch <> 'any' AND source IN (SELECT source FROM unit WHERE serves)
)
SELECT item FROM site WHERE array IN other
EXCEPT SELECT item FROM site WHERE array IN (SELECT id FROM unit WHERE id NOT IN other);

-- The statement that starts on line ?3 of the file ?2, or else the last one that goes on there.
-- name: read_line_statement
SELECT line FROM item
WHERE file = ?2 AND kind = 0 AND line <= ?3
  AND (line = ?3 OR last_line >= ?3 AND NOT EXISTS (
         SELECT 1 FROM item AS function WHERE file = item.file AND line = item.line AND kind = 1))
  AND EXISTS (SELECT 1 FROM item_state WHERE run = ?1 AND item_state.item = item.id)
ORDER BY line DESC LIMIT 1;

-- Below, what is asked for is on line ?3 of the file ?2: the line itself if ?4, else its decisions' outcomes.
-- name: read_line_states
SELECT side, state, (SELECT text FROM cause WHERE id = item_state.cause), min(iif(cause, 4, state))
FROM item CROSS JOIN item_state ON run = ?1 AND item_state.item = item.id
WHERE file = ?2 AND line = ?3 AND iif(?4, kind = 0, kind IN (SELECT id FROM item_kind WHERE is_outcome)) GROUP BY side;

-- Each test that ran it: once for each kernel, once if the host did, and once with no kernel if the device did
-- outside any launch that is known.
-- name: read_line_runners
WITH asked AS MATERIALIZED (
  SELECT id / 32 AS word, sum(1 << (id % 32)) AS mask FROM item
  WHERE file = ?2 AND line = ?3 AND iif(?4, kind = 0, kind IN (SELECT id FROM item_kind WHERE is_outcome)) GROUP BY 1
), by_kernel AS MATERIALIZED (
  SELECT test, kernel, sum(launches) AS launches FROM launch_group
  WHERE run = ?1 AND EXISTS (SELECT 1 FROM vector CROSS JOIN asked CROSS JOIN item_word USING (item_set, word)
                             WHERE vector.id = launch_group.vector AND bits & mask)
  GROUP BY test, kernel
), by_test AS MATERIALIZED (
  SELECT test,
         (SELECT 1 FROM asked CROSS JOIN item_word USING (word) WHERE item_set = device_set AND bits & mask) AS device,
         (SELECT 1 FROM asked CROSS JOIN item_word USING (word) WHERE item_set = host_set AND bits & mask) AS host
  FROM test_file WHERE run = ?1 AND file = ?2
)
SELECT (SELECT name FROM test WHERE id = test), side, (SELECT name FROM kernel WHERE id = kernel), launches
FROM (
  SELECT test, 0 AS side, kernel, launches FROM by_kernel
  UNION ALL SELECT test, 0, NULL, 0 FROM by_test WHERE device AND test NOT IN (SELECT test FROM by_kernel)
  UNION ALL SELECT test, 1, NULL, 0 FROM by_test WHERE host
)
ORDER BY 1, 2, 3;

-- Each name with the tests that were named under it, at any depth.
-- name: read_nestings
WITH RECURSIVE nested(around, test) AS (
  SELECT around, test FROM test_nesting WHERE run = ?1
  UNION
  SELECT nested.around, next.test FROM nested CROSS JOIN test_nesting AS next
  WHERE next.run = ?1 AND next.around = nested.test
)
SELECT (SELECT name FROM test WHERE id = around), (SELECT name FROM test WHERE id = nested.test) FROM nested
ORDER BY around;

-- name: read_turns
SELECT around, (SELECT name FROM test WHERE id = around), (SELECT name FROM test WHERE id = test_nesting.test), position
FROM test_nesting WHERE run = ?1 ORDER BY around, position;

-- name: read_ctest_names
SELECT name FROM ctest_test CROSS JOIN test ON id = ctest_test.test WHERE run = ?1;

-- name: read_probed_sources
SELECT DISTINCT source FROM run_array CROSS JOIN probe_array ON id = run_array.array
WHERE run = ?1 AND source IS NOT NULL
  AND (EXISTS (SELECT 1 FROM unit_file WHERE array = id) OR NOT EXISTS (SELECT 1 FROM unit_problem WHERE array = id));

-- name: read_unit_notes
SELECT notes FROM run_array CROSS JOIN unit_notes USING (array) WHERE run = ?1;

-- name: read_test_programs
SELECT program, test, (SELECT name FROM test WHERE id = test) FROM test_program WHERE run = ?1 ORDER BY program;

-- name: read_program
SELECT parts FROM program WHERE id = ?1;

-- A unit that was built for another GPU did not run, and so hides nothing.
-- name: read_partly_measured
SELECT DISTINCT item FROM run_array CROSS JOIN site ON site.array = run_array.array AND probe = -1
WHERE run = ?1 AND run_array.cause IS NULL;

-- The MC/DC of the decisions that reach over line ?3 of the file ?2.
-- name: read_line_mcdc
SELECT id, line, number, decision, outcome, text, begin_byte, end_byte FROM item
WHERE file = ?2 AND kind = 4 AND ?3 BETWEEN line AND last_line
  AND EXISTS (SELECT 1 FROM item_state WHERE run = ?1 AND item_state.item = item.id)
ORDER BY line, number, outcome;

-- name: read_value_states
SELECT side, state, (SELECT text FROM cause WHERE id = item_state.cause) FROM item_state WHERE run = ?1 AND item = ?2;

-- Those that covered the item ?3.
-- name: read_value_tests
SELECT name FROM test_file CROSS JOIN item_word ON item_set = either_set CROSS JOIN test ON test.id = test_file.test
WHERE run = ?1 AND file = ?2 AND word = ?3 / 32 AND bits >> (?3 % 32) & 1 ORDER BY 1;
