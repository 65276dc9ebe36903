-- name: totals_find
SELECT side, covered, missed, unmeasured FROM run_total WHERE run = ?1;

-- name: totals_count
WITH line AS MATERIALIZED (
  SELECT (SELECT state FROM item_state WHERE run = ?1 AND item = item.id AND side = 0) AS device,
         (SELECT state FROM item_state WHERE run = ?1 AND item = item.id AND side = 1) AS host
  FROM run_file CROSS JOIN item ON item.file = run_file.file AND item.kind = 0
  WHERE run_file.run = ?1 AND run_file.newest
), either AS (SELECT min(coalesce(device, host), coalesce(host, device)) AS state FROM line)
SELECT 0, sum(device = 0), sum(device IN (1, 2)), sum(device = 3) FROM line
UNION ALL SELECT 1, sum(host = 0), sum(host IN (1, 2)), sum(host = 3) FROM line
UNION ALL SELECT 2, sum(state = 0), sum(state IN (1, 2)), sum(state = 3) FROM either;

-- name: totals_remember
INSERT OR REPLACE INTO run_total VALUES (?1, ?2, ?3, ?4, ?5);

-- name: totals_forget
DELETE FROM run_total WHERE run = ?1;
