-- Adding code that no process loaded to the run ?1.

-- name: added_archs
SELECT DISTINCT arch FROM run_gpu WHERE run_id = ?1;

-- name: added_device_cause
-- Why the run's device code is unmeasured, if all of it is; else 0.
SELECT min(coalesce(cause, 0)) FROM run_array CROSS JOIN probe_array ON id = array
WHERE run = ?1 AND side = 0 AND level IS NOT NULL;

-- name: added_is_held
SELECT 1 FROM run_array WHERE run = ?1 AND array = ?2;
