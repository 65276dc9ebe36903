-- ?1 is the run, and ?2 a pattern or NULL.

-- name: filter_tests
SELECT test.name, run_test.inexact FROM run_test CROSS JOIN test ON test.id = run_test.test
WHERE run_test.run = ?1 AND (?2 IS NULL OR test.name = ?2 OR test.name GLOB ?2)
ORDER BY test.name;

-- A kernel is also known by its name without result and parameters, by its short name, and by the tag of that.
-- name: filter_kernels
SELECT name FROM kernel
WHERE id IN (SELECT kernel FROM launch_group WHERE run = ?1)
  AND (?2 IS NULL OR name = ?2 OR name GLOB ?2 OR name GLOB ?2 || '[(<]*' OR name GLOB 'void ' || ?2 || '[(<]*'
       OR short_name(name) = ?2 OR (?2 GLOB '#*' AND substr(short_name(name), -11) = ?2)
       OR short_name(name) GLOB ?2 || '[(<]*')
ORDER BY name;

-- name: filter_archs
SELECT DISTINCT arch FROM gpu
WHERE id IN (SELECT gpu FROM launch_group WHERE run = ?1) AND (?2 IS NULL OR arch = ?2) ORDER BY arch;

-- name: filter_run_of_launch
SELECT run_id FROM launches WHERE launch_id = ?1;
