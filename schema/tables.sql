-- The tables of format 1, to which upgrade_to_2.sql adds. They are private: scripts use the views in views.sql.
--
-- A database is ours if its application_id is 0x43554356 ("CUCV"), and its user_version is its format.
-- store/db/migrate.c holds the list of steps that bring an older format up to date.
--
-- Hashes are XXH3's 64 bits, as signed integers. Times are nanoseconds since 1970.
--   side    0 device, 1 host
--   kind and state are explained in upgrade_to_2.sql

---- What all runs share. A thing is stored once, however many runs hold it. ----

CREATE TABLE test (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE kernel (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);  -- demangled
CREATE TABLE cause (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE);   -- why code is unmeasured

CREATE TABLE gpu (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL, arch TEXT NOT NULL, driver TEXT NOT NULL, toolkit TEXT NOT NULL,
  UNIQUE (name, arch, driver, toolkit)
);

-- One version of a source file.
CREATE TABLE file (id INTEGER PRIMARY KEY, path TEXT NOT NULL, hash INTEGER NOT NULL, UNIQUE (path, hash));

-- The contents behind file.hash, if a cucov command ever found them.
CREATE TABLE source (hash INTEGER PRIMARY KEY, text BLOB NOT NULL);

-- A thing that can be covered, whatever units, templates and programs hold it.
CREATE TABLE item (
  id INTEGER PRIMARY KEY,
  file INTEGER NOT NULL REFERENCES file,
  line INTEGER NOT NULL,
  kind INTEGER NOT NULL,
  decision INTEGER NOT NULL,   -- hash of the decision's tokens, or of the function's name; 0 for a line
  outcome INTEGER NOT NULL,    -- from 0 within its decision
  position INTEGER NOT NULL,   -- of the decision on its line, from 0
  number INTEGER NOT NULL,     -- from 0 among the line's items of this kind; the views' `branch`
  last_line INTEGER NOT NULL,  -- where the function, or the longest statement head, ends
  text TEXT NOT NULL,          -- a function's name, an outcome's label, or ''
  UNIQUE (file, line, kind, decision, outcome)
);

-- A set of items, as a bitmap: item n is bit n % 32 of word n / 32. The view set_item spells it out.
CREATE TABLE item_set (id INTEGER PRIMARY KEY, hash INTEGER NOT NULL UNIQUE);
CREATE TABLE item_word (
  item_set INTEGER NOT NULL REFERENCES item_set, word INTEGER NOT NULL, bits INTEGER NOT NULL,
  PRIMARY KEY (item_set, word)
) WITHOUT ROWID;

-- The numbers 0 to 31, for taking words apart.
CREATE TABLE bit (n INTEGER PRIMARY KEY);
WITH RECURSIVE up(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM up WHERE n < 31) INSERT INTO bit SELECT n FROM up;

-- A wrapper's unit (named SOURCE#HASH), the array of CUCOV_HIT (named cucov), or a program's own.
CREATE TABLE probe_array (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  side INTEGER NOT NULL,
  arch TEXT, level TEXT, source TEXT,  -- of a unit; else NULL
  UNIQUE (name, side)
);

-- A unit's notes, less their root, so that builds in different folders share one unit.
CREATE TABLE unit_notes (array INTEGER PRIMARY KEY REFERENCES probe_array, notes BLOB NOT NULL);

-- Notes that were seen before, by their id, so that they need not be read again.
CREATE TABLE unit_build (notes_id INTEGER PRIMARY KEY, array INTEGER NOT NULL REFERENCES probe_array);

CREATE TABLE unit_file (
  array INTEGER NOT NULL REFERENCES probe_array, file INTEGER NOT NULL REFERENCES file,
  PRIMARY KEY (array, file)
) WITHOUT ROWID;

-- What the build knew to be less than exact. Each run that holds the unit repeats it in `problem`.
CREATE TABLE unit_problem (
  array INTEGER NOT NULL REFERENCES probe_array, message TEXT NOT NULL,
  PRIMARY KEY (array, message)
) WITHOUT ROWID;

-- "If this probe of this unit is set, this item ran."
CREATE TABLE site (
  array INTEGER NOT NULL REFERENCES probe_array,
  probe INTEGER NOT NULL,  -- -1 if it is unmeasured, -2 if no code was generated
  item INTEGER NOT NULL REFERENCES item,
  cause INTEGER REFERENCES cause,
  PRIMARY KEY (array, probe, item)
) WITHOUT ROWID;

-- The bits that a launch set. They are integer words, since plain SQL cannot test the bits of a BLOB.
CREATE TABLE vector (
  id INTEGER PRIMARY KEY,
  hash INTEGER NOT NULL UNIQUE,
  item_set INTEGER NOT NULL REFERENCES item_set  -- what those bits cover, in all versions of all files
);
CREATE TABLE vector_word (
  vector INTEGER NOT NULL REFERENCES vector, array INTEGER NOT NULL REFERENCES probe_array,
  word INTEGER NOT NULL, bits INTEGER NOT NULL,
  PRIMARY KEY (vector, array, word)
) WITHOUT ROWID;

---- Runs and their processes ----

CREATE TABLE run (
  id INTEGER PRIMARY KEY AUTOINCREMENT,  -- the id of a pruned run is never given again
  name TEXT NOT NULL UNIQUE,
  started_ns INTEGER NOT NULL,
  git_commit TEXT, git_branch TEXT, git_dirty INTEGER,  -- each NULL if unknown
  detail_pruned INTEGER NOT NULL DEFAULT 0              -- some of its rows in `launch` were dropped
);

CREATE TABLE run_label (
  run INTEGER NOT NULL REFERENCES run, key TEXT NOT NULL, value TEXT NOT NULL,
  PRIMARY KEY (run, key)
) WITHOUT ROWID;

-- What was reported. The view `problems` adds what follows from the other tables.
CREATE TABLE problem (
  id INTEGER PRIMARY KEY,
  run INTEGER NOT NULL REFERENCES run, kind TEXT NOT NULL, message TEXT NOT NULL,
  incomplete INTEGER NOT NULL,  -- a process could not collect, which fails gates
  UNIQUE (run, kind, message)
);

CREATE TABLE process (
  id INTEGER PRIMARY KEY,
  run INTEGER NOT NULL REFERENCES run,
  uid TEXT NOT NULL,             -- random; names its shard, and keeps it from being taken in twice
  shard_bytes INTEGER NOT NULL,  -- how much of its shard has been taken in
  fate TEXT NOT NULL,            -- 'ended', 'died', 'running', or 'unknown' if it ran out of our sight
  host TEXT NOT NULL, pid INTEGER NOT NULL, rank INTEGER,
  command TEXT NOT NULL, directory TEXT NOT NULL, started_ns INTEGER NOT NULL,
  first_launch INTEGER, last_launch INTEGER,  -- its launches have all the ids between these; saves an index
  UNIQUE (run, uid)
);

CREATE TABLE process_gpu (
  process INTEGER NOT NULL REFERENCES process, device INTEGER NOT NULL, gpu INTEGER NOT NULL REFERENCES gpu,
  PRIMARY KEY (process, device, gpu)
) WITHOUT ROWID;

---- Launch detail, which `cucov prune` can drop ----

-- What launches of one process tend to have in common. Equal rows can occur.
CREATE TABLE shape (
  id INTEGER PRIMARY KEY,
  run INTEGER NOT NULL REFERENCES run, process INTEGER NOT NULL REFERENCES process,
  test INTEGER NOT NULL REFERENCES test, kernel INTEGER NOT NULL REFERENCES kernel,
  gpu INTEGER NOT NULL,  -- 0 if unknown
  finished INTEGER NOT NULL,
  grid_x INTEGER NOT NULL, grid_y INTEGER NOT NULL, grid_z INTEGER NOT NULL,
  block_x INTEGER NOT NULL, block_y INTEGER NOT NULL, block_z INTEGER NOT NULL,
  device INTEGER NOT NULL, stream INTEGER NOT NULL
);

CREATE TABLE launch (
  id INTEGER PRIMARY KEY,
  shape INTEGER NOT NULL REFERENCES shape, vector INTEGER NOT NULL REFERENCES vector,
  start_ns INTEGER, duration_ns INTEGER  -- NULL if unknown
);

---- Roll-ups. Reports read these, so they do not slow down as launches pile up. ----

-- A run's launches with the same test, kernel, GPU and vector.
CREATE TABLE launch_group (
  id INTEGER PRIMARY KEY,
  run INTEGER NOT NULL REFERENCES run,
  test INTEGER NOT NULL REFERENCES test, kernel INTEGER NOT NULL REFERENCES kernel,
  gpu INTEGER NOT NULL,  -- 0 if unknown
  vector INTEGER NOT NULL REFERENCES vector,
  launches INTEGER NOT NULL,
  example INTEGER,  -- the id of one of them; NULL once the detail is pruned
  UNIQUE (run, vector, test, kernel, gpu)
);

-- Each process's part of those counts, so that taking it in again replaces its part.
CREATE TABLE process_group (
  process INTEGER NOT NULL REFERENCES process, launch_group INTEGER NOT NULL REFERENCES launch_group,
  launches INTEGER NOT NULL,
  PRIMARY KEY (process, launch_group)
) WITHOUT ROWID;

CREATE TABLE run_array (
  run INTEGER NOT NULL REFERENCES run, array INTEGER NOT NULL REFERENCES probe_array,
  cause INTEGER REFERENCES cause,  -- NULL if some process measured it
  vouched_by INTEGER,              -- the process, if only one that has not ended says that it is measured;
                                   -- -1 if only `cucov add` does
  listed_probes INTEGER NOT NULL,  -- probes below this number are in run_probe, set or not
  root TEXT NOT NULL,              -- of a unit, at build time; '' if there was none
  seen_ns INTEGER NOT NULL,        -- when the last process that held it started
  PRIMARY KEY (run, array)
) WITHOUT ROWID;

-- All bits that were set in a run, by launches or otherwise.
CREATE TABLE run_word (
  run INTEGER NOT NULL REFERENCES run, array INTEGER NOT NULL REFERENCES probe_array,
  word INTEGER NOT NULL, bits INTEGER NOT NULL,
  PRIMARY KEY (run, array, word)
) WITHOUT ROWID;

-- The probes to list of arrays that are no units.
CREATE TABLE run_probe (
  run INTEGER NOT NULL REFERENCES run, array INTEGER NOT NULL REFERENCES probe_array,
  probe INTEGER NOT NULL, name TEXT,
  PRIMARY KEY (run, array, probe)
) WITHOUT ROWID;

-- Each test's bits in arrays that are no units.
CREATE TABLE test_word (
  run INTEGER NOT NULL REFERENCES run, test INTEGER NOT NULL REFERENCES test,
  array INTEGER NOT NULL REFERENCES probe_array, word INTEGER NOT NULL, bits INTEGER NOT NULL,
  PRIMARY KEY (run, test, array, word)
) WITHOUT ROWID;

CREATE TABLE run_file (
  run INTEGER NOT NULL REFERENCES run, file INTEGER NOT NULL REFERENCES file,
  newest INTEGER NOT NULL,  -- true for exactly one version of each path; reports show only that one
  root TEXT NOT NULL,       -- what a relative path lay below at build time
  PRIMARY KEY (run, file)
) WITHOUT ROWID;

-- It has rows for all versions of a file, so join it to run_file and ask for `newest`.
CREATE TABLE item_state (
  run INTEGER NOT NULL REFERENCES run, item INTEGER NOT NULL REFERENCES item, side INTEGER NOT NULL,
  state INTEGER NOT NULL,
  cause INTEGER REFERENCES cause,  -- NULL unless it is unmeasured
  PRIMARY KEY (run, item, side)
) WITHOUT ROWID;

CREATE TABLE run_test (
  run INTEGER NOT NULL REFERENCES run, test INTEGER NOT NULL REFERENCES test,
  inexact INTEGER NOT NULL,  -- 1 if it may have run more than it is credited with; 2 if so until all processes end
  PRIMARY KEY (run, test)
) WITHOUT ROWID;

-- A process that started under the name `around` went on to name `test`, so what ran under the former may have set it up.
CREATE TABLE test_nesting (
  run INTEGER NOT NULL REFERENCES run, around INTEGER NOT NULL REFERENCES test, test INTEGER NOT NULL REFERENCES test,
  PRIMARY KEY (run, around, test)
) WITHOUT ROWID;

-- The items of one file that a test covered, by launches or otherwise. A side with none has NULL.
CREATE TABLE test_file (
  run INTEGER NOT NULL REFERENCES run, file INTEGER NOT NULL REFERENCES file,
  test INTEGER NOT NULL REFERENCES test,
  device_set INTEGER REFERENCES item_set, host_set INTEGER REFERENCES item_set,
  either_set INTEGER NOT NULL REFERENCES item_set,
  PRIMARY KEY (run, file, test)
) WITHOUT ROWID;

-- Line counts, kept for charts over many runs. A write to the run deletes its rows; store/read/line_totals.h makes them.
CREATE TABLE run_total (
  run INTEGER NOT NULL REFERENCES run,
  side INTEGER NOT NULL,  -- 2 for either
  covered INTEGER NOT NULL, missed INTEGER NOT NULL, unmeasured INTEGER NOT NULL,
  PRIMARY KEY (run, side)
) WITHOUT ROWID;
