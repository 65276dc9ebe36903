-- name: totals_find
SELECT covered, missed, unmeasured FROM run_total WHERE run = ?1 ORDER BY side;

-- The state of each line on each side, packed, with the states of enum state, and 3 for one in doubt.
-- The sides of one line follow each other.
-- name: totals_line_states
SELECT item_state.item * 8 + side * 4 + iif(cause, 2 + (state = 1), min(state, 1))
FROM counted_state AS item_state CROSS JOIN item ON item.id = item_state.item
WHERE run = ?1 AND kind = 0 AND file NOT IN (SELECT file FROM run_file WHERE run = ?1 AND NOT newest)
ORDER BY item_state.item;

-- name: totals_remember
INSERT OR REPLACE INTO run_total VALUES (?1, ?2, ?3, ?4, ?5);
