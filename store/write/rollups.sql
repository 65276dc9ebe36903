-- name: run_array_find
SELECT cause, vouched_by, listed_probes FROM run_array WHERE run = ?1 AND array = ?2;

-- name: run_array_set
INSERT INTO run_array VALUES (?1, ?2, nullif(?3, 0), nullif(?4, 0), ?5, ?6, ?7)
ON CONFLICT DO UPDATE SET cause = excluded.cause, vouched_by = excluded.vouched_by,
                          listed_probes = max(listed_probes, ?5), seen_ns = max(seen_ns, ?7);

-- name: run_array_causes
SELECT array, cause FROM run_array WHERE run = ?1;

-- name: run_root_add
INSERT OR IGNORE INTO run_root SELECT ?1, ?2 WHERE ?2 <> '';

-- name: run_files_add
-- A second version of a path starts as not the newest; file_versions.c decides afterwards.
INSERT OR IGNORE INTO run_file
SELECT ?1, file.id,
       NOT EXISTS (SELECT 1 FROM file AS other CROSS JOIN run_file ON run = ?1 AND run_file.file = other.id
                   WHERE other.path = file.path),
       coalesce(nullif(?3, ''), (SELECT root FROM run_alias WHERE run = ?1 AND path = file.path), '')
FROM unit_file CROSS JOIN file ON file.id = unit_file.file WHERE unit_file.array = ?2;

-- name: unit_problems_repeat
INSERT OR IGNORE INTO problem (run, kind, message, incomplete)
SELECT ?1, 'build', message, 0 FROM unit_problem WHERE array = ?2;

-- name: states_add
-- ?3 is why the whole unit is unmeasured, or 0. ?4 is NOTES_UNCALLED, ?5 NOTES_RAN_PLAIN, and ?6 NOTES_COMPILE_TIME,
-- which yields to any other cause.
WITH uncalled AS (SELECT id FROM cause WHERE text = ?4), doubted AS (SELECT id FROM cause WHERE instr(text, ?5) = 1)
INSERT INTO item_state
SELECT ?1, item, (SELECT side FROM probe_array WHERE id = ?2),
       CASE WHEN cause IN uncalled THEN 3 WHEN cause IN doubted THEN 1 WHEN cause THEN 2
            WHEN probe < 0 THEN 3 WHEN ?3 THEN 2 ELSE 1 END,
       coalesce(iif(cause IN uncalled, NULL, cause), nullif(?3, 0))
FROM site WHERE array = ?2
ON CONFLICT DO UPDATE SET state = excluded.state, cause = excluded.cause
WHERE (excluded.state, excluded.cause IS NOT NULL) < (state, cause IS NOT NULL) AND (state > 1 OR cause IS NULL)
   OR state = 1 AND cause IS NULL AND excluded.cause IN doubted
   OR excluded.state = 2 AND cause = (SELECT id FROM cause WHERE text = ?6);

-- name: doubts_drop
DELETE FROM doubt WHERE run = ?1 AND process = ?2 RETURNING 1;

-- name: doubt_add
INSERT OR IGNORE INTO doubt (run, process, array, first_word, words, cause) VALUES (?1, ?2, ?3, ?4, ?5, ?6);

-- name: states_doubt
-- Of two causes the same wins, in whichever order they came.
UPDATE item_state SET state = 1, cause = doubted.cause
FROM (SELECT site.item, known.cause, min(cause.text)
      FROM (SELECT DISTINCT array, first_word, words, cause FROM doubt WHERE run = ?1) AS known
      CROSS JOIN cause ON cause.id = known.cause
      CROSS JOIN site ON site.array = known.array AND probe BETWEEN first_word * 32 AND (first_word + words) * 32 - 1
      GROUP BY site.item) AS doubted
WHERE run = ?1 AND item_state.item = doubted.item AND side = 0 AND state;

-- name: run_system_files
SELECT DISTINCT file.id, side
FROM run_array CROSS JOIN unit_system_file USING (array) CROSS JOIN probe_array ON probe_array.id = array
CROSS JOIN file USING (path) WHERE run = ?1;

-- name: states_doubt_file
UPDATE item_state SET state = 1, cause = ?4
WHERE run = ?1 AND item IN (SELECT id FROM item WHERE file = ?2) AND side = ?3 AND state AND cause IS NULL;

-- name: states_doubt_copies
-- A problem names a function " at PATH:LINE ", or else stands for all that is not in a unit's own source.
WITH copy AS MATERIALIZED (
  SELECT message, instr(message, ' kept host cop') OR instr(message, ' kept a host cop') AS side
  FROM problem WHERE run = ?1 AND kind = 'plain-copy')
UPDATE item_state SET cause = ?2
WHERE run = ?1 AND state = 1 AND cause IS NULL AND (item, side) IN (
  SELECT inside.id, copy.side
  FROM copy CROSS JOIN run_file ON run_file.run = ?1 CROSS JOIN file ON file.id = run_file.file
  CROSS JOIN item AS function ON function.file = file.id AND function.kind = 1
  CROSS JOIN item AS inside ON inside.file = file.id AND inside.line BETWEEN function.line AND function.last_line
  WHERE iif(instr(message, ' at '), instr(message, ' at ' || path || ':'), path NOT IN (SELECT source FROM probe_array WHERE source NOT NULL))
    AND (NOT instr(message, ' at ') OR instr(message, ' at ' || path || ':' || function.line || ' ')));

-- name: states_doubt_levels
-- The outcomes of a function that ran in a unit whose level has no probes for them. A kind needs the rank one below it.
-- One that is in no function, as in a member's initialiser, may have run in any unit that has its file.
WITH lower AS MATERIALIZED (
  SELECT array, side, rank FROM run_level WHERE run = ?1 AND rank < (SELECT max(rank) FROM run_level WHERE run = ?1))
UPDATE item_state SET state = 1, cause = ?2
WHERE run = ?1 AND state AND cause IS NULL AND (item, side) IN (
  SELECT outcome.id, lower.side
  FROM lower CROSS JOIN run_word ON run_word.run = ?1 AND run_word.array = lower.array
  CROSS JOIN site ON site.array = lower.array AND probe BETWEEN word * 32 AND word * 32 + 31 AND bits >> (probe % 32) & 1
  CROSS JOIN item AS function ON function.id = site.item AND function.kind = 1
  CROSS JOIN item AS outcome ON outcome.file = function.file AND outcome.line BETWEEN function.line AND function.last_line
  WHERE outcome.kind > rank + 1
  UNION
  SELECT outcome.id, side
  FROM (SELECT file, side, min(rank) AS rank FROM lower CROSS JOIN unit_file USING (array) GROUP BY file, side) AS held
  CROSS JOIN item AS outcome ON outcome.file = held.file
  WHERE outcome.kind > rank + 1 AND NOT EXISTS (
    SELECT 1 FROM item WHERE file = outcome.file AND kind = 1 AND line <= outcome.line AND outcome.line <= last_line));

-- name: states_doubt_unprobed
-- What one unit misses, another may have run where it has no probe for it. ?2 and ?3 are causes of code that never runs.
UPDATE item_state SET cause = ?4
WHERE run = ?1 AND state = 1 AND cause IS NULL AND (item, side) IN (
  SELECT item, side FROM run_array CROSS JOIN probe_array ON probe_array.id = run_array.array
  CROSS JOIN site ON site.array = run_array.array AND probe = -1 CROSS JOIN cause ON cause.id = site.cause
  WHERE run = ?1 AND run_array.cause IS NULL AND text NOT IN (?2, ?3));

-- name: has_unprobed_sites
SELECT 1 FROM run_array CROSS JOIN site ON site.array = run_array.array AND probe = -1
WHERE run = ?1 AND site.cause LIMIT 1;

-- name: has_mixed_levels
SELECT min(rank) < max(rank) FROM run_level WHERE run = ?1;

-- name: has_plain_copies
SELECT 1 FROM problem WHERE run = ?1 AND kind = 'plain-copy' LIMIT 1;

-- name: state_cover
UPDATE item_state SET state = 0, cause = NULL WHERE run = ?1 AND item = ?2 AND side = ?3 AND state;

-- name: states_clear
DELETE FROM item_state WHERE run = ?1;

-- name: states_cover_all
INSERT OR REPLACE INTO item_state
SELECT ?1, site.item, probe_array.side, 0, NULL
FROM run_word
CROSS JOIN probe_array ON probe_array.id = run_word.array
CROSS JOIN site ON site.array = run_word.array AND site.probe BETWEEN word * 32 AND word * 32 + 31
WHERE run_word.run = ?1 AND bits >> (site.probe % 32) & 1;

-- name: run_probes_list
WITH RECURSIVE up(n) AS (SELECT ?3 UNION ALL SELECT n + 1 FROM up WHERE n + 1 < ?4)
INSERT OR IGNORE INTO run_probe SELECT ?1, ?2, n, NULL FROM up;

-- name: run_probes_add_word
INSERT OR IGNORE INTO run_probe SELECT ?1, ?2, ?3 * 32 + n, NULL FROM bit WHERE ?4 >> n & 1;

-- name: run_probe_note_other_name
INSERT OR IGNORE INTO problem (run, kind, message, incomplete)
SELECT ?1, 'probe-names',
       'probe ' || ?3 || ' is named both "' || min(name, ?4) || '" and "' || max(name, ?4) || '", and either ' ||
       'sets it; all programs of a run share one numbering, so give each a range of its own', 0
FROM run_probe WHERE run = ?1 AND array = ?2 AND probe = ?3 AND name <> ?4;

-- name: run_probe_name
INSERT INTO run_probe VALUES (?1, ?2, ?3, nullif(?4, '')) ON CONFLICT DO UPDATE SET name = coalesce(name, excluded.name);

-- name: array_describe
SELECT side, level IS NOT NULL FROM probe_array WHERE id = ?1;

-- name: word_sites
SELECT site.probe % 32, site.item, item.file
FROM site CROSS JOIN item ON item.id = site.item
WHERE site.array = ?1 AND site.probe BETWEEN ?2 * 32 AND ?2 * 32 + 31;

-- name: run_word_find
SELECT bits FROM run_word WHERE run = ?1 AND array = ?2 AND word = ?3;

-- name: run_word_add
INSERT INTO run_word VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET bits = bits | excluded.bits;

-- name: test_word_add
INSERT INTO test_word VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET bits = bits | excluded.bits;

-- name: test_nesting_add
INSERT INTO test_nesting SELECT ?1, ?2, ?3, nullif(?4, 0) WHERE ?2 <> ?3
ON CONFLICT DO UPDATE SET position = NULL WHERE position IS NOT excluded.position;

-- name: problem_add_unfinished
INSERT OR IGNORE INTO problem (run, kind, message, incomplete)
SELECT ?1, 'unfinished-launch',
       'a launch of ' || kernel.name || ' in test "' || test.name || '" was never seen to end. Threads that ' ||
       'fault or hang do not report what they ran, unless they are built with CUCOV_EAGER=1', 0
FROM test, kernel WHERE test.id = ?2 AND kernel.id = ?3;

-- name: vector_find
SELECT id FROM vector WHERE hash = ?1;

-- name: vector_add
INSERT INTO vector (hash, item_set) VALUES (?1, ?2);

-- name: vector_word_add
INSERT INTO vector_word VALUES (?1, ?2, ?3, ?4);

-- name: totals_forget
DELETE FROM run_total WHERE run = ?1;
