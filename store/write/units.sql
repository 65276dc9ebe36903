-- name: unit_build_find
SELECT array FROM unit_build WHERE notes_id = ?1;

-- name: unit_build_add
INSERT INTO unit_build VALUES (?1, ?2);

-- name: unit_add
INSERT INTO probe_array (name, side, arch, level, source) VALUES (?1, ?2, ?3, ?4, ?5) RETURNING id;

-- name: unit_notes_add
INSERT INTO unit_notes VALUES (?1, ?2);

-- name: unit_exclude_add
INSERT INTO unit_exclude VALUES (?1, ?2);

-- name: unit_system_file_add
INSERT OR IGNORE INTO unit_system_file VALUES (?1, ?2);

-- name: device_notes
SELECT notes FROM probe_array CROSS JOIN unit_notes ON array = id WHERE id = ?1 AND side = 0;

-- name: unit_file_add
INSERT OR IGNORE INTO unit_file VALUES (?1, ?2);

-- name: unit_text_add
INSERT OR IGNORE INTO source VALUES (?1, ?2);

-- name: unit_problem_add
INSERT OR IGNORE INTO unit_problem VALUES (?1, ?2);

-- name: compiled_kernel_add
INSERT INTO compiled_kernel VALUES (NULL, ?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET template = template RETURNING id;

-- name: unit_kernel_add
INSERT OR IGNORE INTO unit_kernel VALUES (?1, ?2, ?3, ?4, ?5, ?6, nullif(?7, 0));

-- name: item_find
SELECT id, last_line, begin_byte, end_byte FROM item
WHERE file = ?1 AND line = ?2 AND kind = ?3 AND decision = ?4 AND outcome = ?5;

-- name: item_extend
UPDATE item SET last_line = ?2 WHERE id = ?1;

-- name: item_place
UPDATE item SET begin_byte = iif(end_byte, 1, ?2), end_byte = iif(end_byte, 1, ?3) WHERE id = ?1;

-- name: item_count
SELECT count(*) FROM item WHERE file = ?1 AND line = ?2 AND kind = ?3;

-- name: item_count_other_decisions
SELECT count(*) FROM item WHERE file = ?1 AND line = ?2 AND kind = 4 AND decision <> ?3 AND outcome = 0;

-- name: item_add
INSERT INTO item (file, line, kind, decision, outcome, position, number, last_line, text, begin_byte, end_byte)
VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11);

-- name: site_add
INSERT OR IGNORE INTO site VALUES (?1, ?2, ?3, nullif(?4, 0));

-- name: unit_describe
SELECT side, source FROM probe_array WHERE id = ?1;

-- name: test_program_add
INSERT OR IGNORE INTO test_program VALUES (?1, ?2, ?3);
