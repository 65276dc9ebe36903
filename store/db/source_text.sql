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

-- name: sources_prepare
CREATE TEMP TABLE IF NOT EXISTS found_source (hash INTEGER PRIMARY KEY, text BLOB NOT NULL);
CREATE TEMP VIEW IF NOT EXISTS known_source AS
SELECT hash, text FROM main.source UNION ALL SELECT hash, text FROM found_source;

-- name: sources_lacking
SELECT file.path, file.hash, run_file.root FROM run_file CROSS JOIN file ON file.id = run_file.file
WHERE run_file.run = ?1 AND NOT EXISTS (SELECT 1 FROM source WHERE hash = file.hash);

-- name: sources_process_folders
SELECT DISTINCT directory FROM process WHERE run = ?1 LIMIT 8;

-- name: source_found
INSERT OR IGNORE INTO found_source VALUES (?1, ?2);

-- name: sources_keep
INSERT OR IGNORE INTO source SELECT * FROM found_source;
DELETE FROM found_source;
