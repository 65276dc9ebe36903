-- name: test_find
SELECT id FROM test WHERE name = ?1;

-- name: test_add
INSERT INTO test (name) VALUES (?1);

-- name: kernel_find
SELECT id FROM kernel WHERE name = ?1;

-- name: kernel_add
INSERT INTO kernel (name) VALUES (?1);

-- name: cause_find
SELECT id FROM cause WHERE text = ?1;

-- name: cause_add
INSERT INTO cause (text) VALUES (?1);

-- name: gpu_find
SELECT id FROM gpu WHERE name = ?1 AND arch = ?2 AND driver = ?3 AND toolkit = ?4;

-- name: gpu_add
INSERT INTO gpu (name, arch, driver, toolkit) VALUES (?1, ?2, ?3, ?4);

-- name: file_find
SELECT id FROM file WHERE path = ?1 AND hash = ?2;

-- name: file_add
INSERT INTO file (path, hash) VALUES (?1, ?2);

-- name: array_find
SELECT id FROM probe_array WHERE name = ?1 AND side = ?2;

-- name: array_add
INSERT INTO probe_array (name, side) VALUES (?1, ?2);

-- name: group_find
SELECT id FROM launch_group WHERE run = ?1 AND test = ?2 AND kernel = ?3 AND gpu = ?4 AND vector = ?5;

-- name: group_add
INSERT INTO launch_group (run, test, kernel, gpu, vector, launches) VALUES (?1, ?2, ?3, ?4, ?5, 0);

-- name: vector_words
SELECT array, word, bits FROM vector_word WHERE vector = ?1;

-- name: item_set_words
SELECT word, bits FROM item_word WHERE item_set = ?1;

-- name: program_find
SELECT id FROM program WHERE hash = ?1;

-- name: program_add
INSERT INTO program (hash, parts) VALUES (?1, ?2);
