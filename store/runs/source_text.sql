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
