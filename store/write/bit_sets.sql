-- name: item_set_find
SELECT id FROM item_set WHERE hash = ?1;

-- name: item_set_add
INSERT INTO item_set (hash) VALUES (?1);

-- name: item_word_add
INSERT INTO item_word VALUES (?1, ?2, ?3);

-- name: test_file_find
SELECT device_set, host_set FROM test_file WHERE run = ?1 AND file = ?2 AND test = ?3;

-- name: test_file_set
INSERT OR REPLACE INTO test_file VALUES (?1, ?2, ?3, nullif(?4, 0), nullif(?5, 0), ?6);
