-- name: connection_settings
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = OFF;
PRAGMA cache_size = -16000;

-- name: format_version
PRAGMA user_version;

-- name: format_application_id
PRAGMA application_id;

-- name: format_object_count
SELECT count(*) FROM sqlite_schema;

-- name: format_view_drops
SELECT printf('DROP VIEW "%w";', name) FROM sqlite_schema WHERE type = 'view';

-- name: format_users_views
-- With their triggers. ?1 makes ours.
SELECT sql || char(10) || ';' FROM sqlite_schema
WHERE tbl_name IN (SELECT name FROM sqlite_schema WHERE type = 'view' AND NOT instr(?1, 'CREATE VIEW ' || name || ' AS'))
ORDER BY type DESC;
