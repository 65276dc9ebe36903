-- name: versions_disputed
-- One version of each path that has several.
SELECT min(file.id) FROM run_file CROSS JOIN file ON file.id = run_file.file
WHERE run_file.run = ?1 AND NOT newest GROUP BY file.path;

-- name: versions_last_seen_first
SELECT file.id, file.path, run_file.root, file.hash
FROM file CROSS JOIN run_file ON run_file.run = ?1 AND run_file.file = file.id
WHERE file.path = (SELECT path FROM file WHERE id = ?2)
ORDER BY (SELECT max(seen_ns) FROM run_array
          CROSS JOIN unit_file ON unit_file.array = run_array.array AND unit_file.file = file.id
          WHERE run_array.run = ?1) DESC,
         file.id DESC;

-- name: version_make_newest
UPDATE run_file SET newest = (file = ?2)
WHERE run = ?1 AND newest <> (file = ?2)
  AND file IN (SELECT id FROM file WHERE path = (SELECT path FROM file WHERE id = ?2));
