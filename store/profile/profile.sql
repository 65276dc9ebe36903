-- Of two sources with the name ?2, it prefers the one that the path ?1 ends with.
-- name: profile_run
SELECT run.id FROM probe_array
CROSS JOIN run CROSS JOIN run_array ON run_array.run = run.id AND run_array.array = probe_array.id
WHERE side = 0 AND substr('/' || source, -1 - length(?2)) = '/' || ?2
  AND EXISTS (SELECT 1 FROM launch_group CROSS JOIN vector_word USING (vector)
              WHERE launch_group.run = run.id AND vector_word.array = probe_array.id AND example IS NOT NULL)
ORDER BY substr(?1, -length(source)) = source DESC, run.started_ns DESC, run.id DESC LIMIT 1;

-- The sites of the bits that were set in launches which took nine tenths of a hot kernel's time. A grid of few blocks
-- starts all at once, and so does not count.
-- name: profile_sites
WITH timed AS MATERIALIZED (
  SELECT kernel, vector, total(duration_ns) AS ns, total(duration_ns * (grid_x * grid_y * grid_z >= 256)) AS wide_ns
  FROM process CROSS JOIN launch ON launch.id BETWEEN first_launch AND last_launch
  CROSS JOIN shape ON shape.id = launch.shape
  WHERE process.run = ?1 GROUP BY kernel, vector),
hot AS (
  SELECT kernel FROM timed GROUP BY kernel HAVING total(wide_ns) > (SELECT total(ns) FROM timed) / 200
  ORDER BY total(wide_ns) DESC LIMIT 32),
word AS MATERIALIZED (
  SELECT kernel, vector, wide_ns, array, word, bits FROM timed CROSS JOIN vector_word USING (vector)
  CROSS JOIN probe_array ON probe_array.id = array
  WHERE kernel IN hot AND wide_ns > 0 AND substr('/' || source, -1 - length(?2)) = '/' || ?2),
whole AS (
  SELECT kernel, array, total(wide_ns) AS ns FROM (SELECT DISTINCT kernel, array, vector, wide_ns FROM word)
  GROUP BY kernel, array),
probe AS (
  SELECT kernel, array, word * 32 + bit.n AS probe, total(wide_ns) AS ns FROM word CROSS JOIN bit ON bits >> bit.n & 1
  GROUP BY kernel, array, probe)
SELECT array, probe, kernel.name, file.path, item.line, item.kind, item.decision, item.outcome, around.line, around.text
FROM probe JOIN whole USING (kernel, array) CROSS JOIN kernel ON kernel.id = probe.kernel
CROSS JOIN site USING (array, probe) CROSS JOIN item ON item.id = site.item CROSS JOIN file ON file.id = item.file
LEFT JOIN item AS around ON around.id = (
  SELECT id FROM item AS function WHERE file = item.file AND kind = 1 AND line <= item.line AND last_line >= item.line
  ORDER BY line DESC, text LIMIT 1)
WHERE probe.ns >= 0.9 * whole.ns ORDER BY array;

-- name: profile_notes
SELECT notes FROM unit_notes WHERE array = ?1;
