-- From format 1, which tables.sql makes, to format 2. The documented views give the same rows before and after.

-- What item.kind means, as in enum site_kind of common/binary/notes.h.
CREATE TABLE item_kind (id INTEGER PRIMARY KEY, name TEXT NOT NULL, is_outcome INTEGER NOT NULL);
INSERT INTO item_kind VALUES (0, 'line', 0), (1, 'function', 0), (2, 'branch', 1), (3, 'condition', 1), (4, 'mcdc', 0);
-- An item of MC/DC is one value of an operand, as there. Its `number` is its decision's among those of the line.

-- item_state.state, of which the lowest wins, gets a weakest value:
--   0 covered, 1 missed, 2 unmeasured, 3 not in this unit, which has no code for it
-- So a unit that lacks an item no longer hides that another may have run it. An item that stays at 3 is missed,
-- as no code was generated, unless all of its units are unmeasured: then it has a cause, like those at 2.
UPDATE item_state
SET state = iif(state = 3 AND item * 2 + side IN (SELECT item * 2 + side FROM site JOIN probe_array ON id = array
                                                  WHERE probe <> -2), 2, 3)
WHERE state >= 2;

-- The roots of a run's units. Units that differ only in their root are one, so run_array has just the first.
CREATE TABLE run_root (run INTEGER NOT NULL REFERENCES run, root TEXT NOT NULL, PRIMARY KEY (run, root)) WITHOUT ROWID;
INSERT INTO run_root SELECT DISTINCT run, root FROM run_array WHERE root <> '';

-- One `cucov run` or plain `ctest`, or with a uid of '' the processes that could record nothing.
CREATE TABLE job (
  id INTEGER PRIMARY KEY,
  run INTEGER NOT NULL,  -- 0 if it came to none
  uid TEXT NOT NULL,     -- like a process's
  state TEXT NOT NULL,   -- as in enum job_state of store/shard/marker.h
  first_ns INTEGER NOT NULL, last_ns INTEGER NOT NULL,  -- when it was heard of
  ctest_folder TEXT,
  is_part INTEGER NOT NULL,  -- it ran only some of the tests: ctest had a filter, or the command crashed
  UNIQUE (run, uid)
);

-- Every command looks for these few. A query must have the same term to use them.
CREATE INDEX job_not_ended ON job (run) WHERE state <> 'ended';
CREATE INDEX process_not_ended ON process (run) WHERE fate <> 'ended';

-- The --exclude that a unit was built with, if any.
CREATE TABLE unit_exclude (array INTEGER PRIMARY KEY REFERENCES probe_array, globs TEXT NOT NULL);

-- The files below its root that a unit left without probes as system headers.
CREATE TABLE unit_system_file (
  array INTEGER NOT NULL REFERENCES probe_array, path TEXT NOT NULL, PRIMARY KEY (array, path)
) WITHOUT ROWID;

-- Kernels that ran from modules without probes, and so have no launches.
CREATE TABLE plain_kernel (
  run INTEGER NOT NULL REFERENCES run, name TEXT NOT NULL,  -- demangled
  PRIMARY KEY (run, name)
) WITHOUT ROWID;

-- Probes that a process may have set and not reported, as when a launch faulted. Their items are unmeasured unless
-- they are covered, whatever else says that they were missed: in item_state they are at 1, and have the cause.
CREATE TABLE doubt (
  run INTEGER NOT NULL REFERENCES run, process INTEGER NOT NULL REFERENCES process,
  array INTEGER NOT NULL REFERENCES probe_array, first_word INTEGER NOT NULL,
  cause INTEGER NOT NULL REFERENCES cause, words INTEGER NOT NULL,
  PRIMARY KEY (run, process, array, first_word, cause)
) WITHOUT ROWID;

-- Where the test came among those of its process, from 1. NULL if that is not known, or differs between processes.
ALTER TABLE test_nesting ADD COLUMN position INTEGER;

-- The tests that CTest started.
CREATE TABLE ctest_test (
  run INTEGER NOT NULL REFERENCES run, test INTEGER NOT NULL REFERENCES test,
  PRIMARY KEY (run, test)
) WITHOUT ROWID;

-- The bytes of its file that hold an outcome's condition or label. Both are 0 if unknown, and 1 if units disagree.
ALTER TABLE item ADD COLUMN begin_byte INTEGER NOT NULL DEFAULT 0;
ALTER TABLE item ADD COLUMN end_byte INTEGER NOT NULL DEFAULT 0;

-- What a process had loaded: texts that each end in a NUL, and start with a letter of enum program_part in
-- model/programs.h. A unit goes by its source, so these need no change in a merge.
CREATE TABLE program (id INTEGER PRIMARY KEY, hash INTEGER NOT NULL UNIQUE, parts BLOB NOT NULL);

-- The programs of a test's processes. A test with no row may have had any.
CREATE TABLE test_program (
  run INTEGER NOT NULL REFERENCES run, test INTEGER NOT NULL,  -- 0 for a process that ran under no name
  program INTEGER NOT NULL REFERENCES program,
  PRIMARY KEY (run, test, program)
) WITHOUT ROWID;

-- A kernel of the source, whatever units hold it. Static kernels of two files may have one name.
CREATE TABLE compiled_kernel (
  id INTEGER PRIMARY KEY,
  kernel INTEGER NOT NULL REFERENCES kernel,
  file INTEGER NOT NULL, line INTEGER NOT NULL,  -- of its definition; both 0 if that is not covered
  template TEXT NOT NULL,                        -- its name, without arguments of any kind
  UNIQUE (kernel, file, line)
);

-- A unit's copy of one, with the words of its own probes.
CREATE TABLE unit_kernel (
  array INTEGER NOT NULL REFERENCES probe_array, kernel INTEGER NOT NULL REFERENCES kernel,
  function INTEGER NOT NULL,  -- among those of the notes
  compiled INTEGER NOT NULL REFERENCES compiled_kernel,
  first_word INTEGER NOT NULL, words INTEGER NOT NULL,
  cause INTEGER REFERENCES cause,  -- why a launch may set none of them
  PRIMARY KEY (array, kernel, function)
) WITHOUT ROWID;
CREATE INDEX unit_kernel_by_name ON unit_kernel (kernel);
