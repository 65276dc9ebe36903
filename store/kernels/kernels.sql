-- The kernels that were compiled. ?1 is the run.

-- name: read_kernels
SELECT id, kernel, template, file, line, launches, rank, cause FROM kernel_state WHERE run = ?1;

-- ?2 is a pattern of tests, ?3 an architecture and ?4 a launch.
-- name: read_kernel_launches
SELECT compiled, vector, iif(?4, 1, launches), (SELECT name FROM kernel WHERE id = chosen.kernel)
FROM kernel_launch AS chosen
WHERE run = ?1 AND compiled
  AND (?2 IS NULL OR test IN (SELECT id FROM test WHERE name = ?2 OR name GLOB ?2))
  AND (?3 IS NULL OR gpu IN (SELECT id FROM gpu WHERE arch = ?3))
  AND (NOT ?4 OR (test, kernel, gpu, vector) = (
         SELECT test, kernel, gpu, vector FROM launch CROSS JOIN shape ON shape.id = shape WHERE launch.id = ?4));

-- name: read_kernel_tests
SELECT DISTINCT compiled, (SELECT name FROM test WHERE id = test) FROM kernel_launch WHERE run = ?1 AND compiled
ORDER BY 1, 2;

-- Whether some bits may be of no launch, as of a kernel that was launched from the device.
-- name: read_may_lack_launches
SELECT 1 FROM problems
WHERE run_id = ?1 AND kind NOT IN ('build', 'unfinished-launch', 'probe-names', 'mixed-levels', 'file-versions');

-- name: read_doubted_kernels
SELECT DISTINCT compiled FROM kernel_fact WHERE run = ?1 AND rank = 1;

-- name: read_kernel_copies
SELECT array, compiled, function FROM run_kernel WHERE run = ?1 AND unit_cause IS NULL ORDER BY array;

-- name: read_run_words
SELECT array, word, bits FROM run_word WHERE run = ?1;

-- name: read_doubted_words
SELECT DISTINCT array, first_word FROM doubt WHERE run = ?1;

-- ?1 is a unit, and the others are its words.
-- name: read_sites_of_words
SELECT probe, item FROM site WHERE array = ?1 AND probe >= ?2 * 32 AND probe < (?2 + ?3) * 32;
