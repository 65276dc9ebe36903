PRAGMA application_id = 0x43554356;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE bit (n INTEGER PRIMARY KEY);
INSERT INTO "bit" VALUES(0);
INSERT INTO "bit" VALUES(1);
INSERT INTO "bit" VALUES(2);
INSERT INTO "bit" VALUES(3);
INSERT INTO "bit" VALUES(4);
INSERT INTO "bit" VALUES(5);
INSERT INTO "bit" VALUES(6);
INSERT INTO "bit" VALUES(7);
INSERT INTO "bit" VALUES(8);
INSERT INTO "bit" VALUES(9);
INSERT INTO "bit" VALUES(10);
INSERT INTO "bit" VALUES(11);
INSERT INTO "bit" VALUES(12);
INSERT INTO "bit" VALUES(13);
INSERT INTO "bit" VALUES(14);
INSERT INTO "bit" VALUES(15);
INSERT INTO "bit" VALUES(16);
INSERT INTO "bit" VALUES(17);
INSERT INTO "bit" VALUES(18);
INSERT INTO "bit" VALUES(19);
INSERT INTO "bit" VALUES(20);
INSERT INTO "bit" VALUES(21);
INSERT INTO "bit" VALUES(22);
INSERT INTO "bit" VALUES(23);
INSERT INTO "bit" VALUES(24);
INSERT INTO "bit" VALUES(25);
INSERT INTO "bit" VALUES(26);
INSERT INTO "bit" VALUES(27);
INSERT INTO "bit" VALUES(28);
INSERT INTO "bit" VALUES(29);
INSERT INTO "bit" VALUES(30);
INSERT INTO "bit" VALUES(31);
CREATE TABLE cause (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE);
CREATE TABLE file (id INTEGER PRIMARY KEY, path TEXT NOT NULL, hash INTEGER NOT NULL, UNIQUE (path, hash));
INSERT INTO "file" VALUES(1,'app.cu',-7852606813771265635);
CREATE TABLE gpu (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL, arch TEXT NOT NULL, driver TEXT NOT NULL, toolkit TEXT NOT NULL,
  UNIQUE (name, arch, driver, toolkit)
);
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
INSERT INTO "item" VALUES(1,1,9,0,0,0,0,0,9,'');
INSERT INTO "item" VALUES(2,1,9,1,-3639686097292491371,0,0,0,9,'refuse');
INSERT INTO "item" VALUES(3,1,10,0,0,0,0,0,10,'');
INSERT INTO "item" VALUES(4,1,10,1,-1149468838133891029,0,0,0,13,'through_cast');
INSERT INTO "item" VALUES(5,1,11,0,0,0,0,0,11,'');
INSERT INTO "item" VALUES(6,1,12,0,0,0,0,0,12,'');
INSERT INTO "item" VALUES(7,1,15,0,0,0,0,0,15,'');
INSERT INTO "item" VALUES(8,1,15,1,1713305137177612046,0,0,0,15,'unused');
INSERT INTO "item" VALUES(9,1,15,1,-4203712031397756485,0,0,1,15,'used');
INSERT INTO "item" VALUES(10,1,18,0,0,0,0,0,18,'');
INSERT INTO "item" VALUES(11,1,18,1,2150979505629575305,0,0,0,18,'Rows::Rows');
INSERT INTO "item" VALUES(12,1,19,0,0,0,0,0,19,'');
INSERT INTO "item" VALUES(13,1,19,1,4644294755150979894,0,0,0,19,'operator>>');
INSERT INTO "item" VALUES(14,1,19,2,-4943832414214849350,0,0,0,19,'true');
INSERT INTO "item" VALUES(15,1,19,2,-4943832414214849350,1,0,1,19,'false');
INSERT INTO "item" VALUES(16,1,21,0,0,0,0,0,21,'');
INSERT INTO "item" VALUES(17,1,21,1,-2652620086297469514,0,0,0,21,'twice');
INSERT INTO "item" VALUES(18,1,24,0,0,0,0,0,24,'');
INSERT INTO "item" VALUES(19,1,24,1,-1661462051186033251,0,0,0,38,'steps');
INSERT INTO "item" VALUES(20,1,25,0,0,0,0,0,25,'');
INSERT INTO "item" VALUES(21,1,25,2,-3952964974725977720,0,0,0,25,'true');
INSERT INTO "item" VALUES(22,1,25,2,-3952964974725977720,1,0,1,25,'false');
INSERT INTO "item" VALUES(23,1,25,2,504824234394199516,0,1,2,25,'true');
INSERT INTO "item" VALUES(24,1,25,2,504824234394199516,1,1,3,25,'false');
INSERT INTO "item" VALUES(25,1,26,0,0,0,0,0,26,'');
INSERT INTO "item" VALUES(26,1,26,2,-5978415054356152167,0,0,0,26,'true');
INSERT INTO "item" VALUES(27,1,26,2,-5978415054356152167,1,0,1,26,'false');
INSERT INTO "item" VALUES(28,1,26,2,-5885465048021654590,0,1,2,26,'true');
INSERT INTO "item" VALUES(29,1,26,2,-5885465048021654590,1,1,3,26,'false');
INSERT INTO "item" VALUES(30,1,27,0,0,0,0,0,27,'');
INSERT INTO "item" VALUES(31,1,27,2,5038825272561070954,0,0,0,27,'true');
INSERT INTO "item" VALUES(32,1,27,2,5038825272561070954,1,0,1,27,'false');
INSERT INTO "item" VALUES(33,1,28,0,0,0,0,0,28,'');
INSERT INTO "item" VALUES(34,1,28,2,4198924580625829281,0,0,0,28,'true');
INSERT INTO "item" VALUES(35,1,28,2,4198924580625829281,1,0,1,28,'false');
INSERT INTO "item" VALUES(36,1,29,0,0,0,0,0,31,'');
INSERT INTO "item" VALUES(37,1,32,0,0,0,0,0,32,'');
INSERT INTO "item" VALUES(38,1,32,1,-7048907064127590398,0,0,0,32,'steps::{lambda()#1}');
INSERT INTO "item" VALUES(39,1,33,0,0,0,0,0,36,'');
INSERT INTO "item" VALUES(40,1,33,1,-7327826676724451317,0,0,0,33,'steps::{lambda()#2}');
INSERT INTO "item" VALUES(41,1,33,2,-8906094516810488582,0,0,0,33,'true');
INSERT INTO "item" VALUES(42,1,33,2,-8906094516810488582,1,0,1,33,'false');
INSERT INTO "item" VALUES(43,1,33,2,-5885465048021654590,0,1,2,33,'true');
INSERT INTO "item" VALUES(44,1,33,2,-5885465048021654590,1,1,3,33,'false');
INSERT INTO "item" VALUES(45,1,37,0,0,0,0,0,37,'');
INSERT INTO "item" VALUES(46,1,40,0,0,0,0,0,40,'');
INSERT INTO "item" VALUES(47,1,40,1,-2216899260181323662,0,0,0,42,'optional');
INSERT INTO "item" VALUES(48,1,41,0,0,0,0,0,41,'');
INSERT INTO "item" VALUES(49,1,44,0,0,0,0,0,44,'');
INSERT INTO "item" VALUES(50,1,44,1,5322843316632772325,0,0,0,51,'main');
INSERT INTO "item" VALUES(51,1,45,0,0,0,0,0,45,'');
INSERT INTO "item" VALUES(52,1,46,0,0,0,0,0,46,'');
INSERT INTO "item" VALUES(53,1,46,2,8095488368630652623,0,0,0,46,'true');
INSERT INTO "item" VALUES(54,1,46,2,8095488368630652623,1,0,1,46,'false');
INSERT INTO "item" VALUES(55,1,47,0,0,0,0,0,47,'');
INSERT INTO "item" VALUES(56,1,47,2,7923771053322088907,0,0,0,47,'true');
INSERT INTO "item" VALUES(57,1,47,2,7923771053322088907,1,0,1,47,'false');
INSERT INTO "item" VALUES(58,1,47,2,504824234394199516,0,1,2,47,'true');
INSERT INTO "item" VALUES(59,1,47,2,504824234394199516,1,1,3,47,'false');
INSERT INTO "item" VALUES(60,1,48,0,0,0,0,0,48,'');
INSERT INTO "item" VALUES(61,1,50,0,0,0,0,0,50,'');
CREATE TABLE item_set (id INTEGER PRIMARY KEY, hash INTEGER NOT NULL UNIQUE);
INSERT INTO "item_set" VALUES(1,4232482313823233697);
CREATE TABLE item_state (
  run INTEGER NOT NULL REFERENCES run, item INTEGER NOT NULL REFERENCES item, side INTEGER NOT NULL,
  state INTEGER NOT NULL,
  cause INTEGER REFERENCES cause,  -- NULL unless it is unmeasured
  PRIMARY KEY (run, item, side)
) WITHOUT ROWID;
INSERT INTO "item_state" VALUES(1,1,1,0,NULL);
INSERT INTO "item_state" VALUES(1,2,1,0,NULL);
INSERT INTO "item_state" VALUES(1,3,1,0,NULL);
INSERT INTO "item_state" VALUES(1,4,1,0,NULL);
INSERT INTO "item_state" VALUES(1,5,1,0,NULL);
INSERT INTO "item_state" VALUES(1,6,1,0,NULL);
INSERT INTO "item_state" VALUES(1,7,1,0,NULL);
INSERT INTO "item_state" VALUES(1,8,1,1,NULL);
INSERT INTO "item_state" VALUES(1,9,1,0,NULL);
INSERT INTO "item_state" VALUES(1,10,1,0,NULL);
INSERT INTO "item_state" VALUES(1,11,1,0,NULL);
INSERT INTO "item_state" VALUES(1,12,1,0,NULL);
INSERT INTO "item_state" VALUES(1,13,1,0,NULL);
INSERT INTO "item_state" VALUES(1,14,1,1,NULL);
INSERT INTO "item_state" VALUES(1,15,1,0,NULL);
INSERT INTO "item_state" VALUES(1,16,1,1,NULL);
INSERT INTO "item_state" VALUES(1,17,1,1,NULL);
INSERT INTO "item_state" VALUES(1,18,1,0,NULL);
INSERT INTO "item_state" VALUES(1,19,1,0,NULL);
INSERT INTO "item_state" VALUES(1,20,1,0,NULL);
INSERT INTO "item_state" VALUES(1,21,1,1,NULL);
INSERT INTO "item_state" VALUES(1,22,1,0,NULL);
INSERT INTO "item_state" VALUES(1,23,1,1,NULL);
INSERT INTO "item_state" VALUES(1,24,1,0,NULL);
INSERT INTO "item_state" VALUES(1,25,1,0,NULL);
INSERT INTO "item_state" VALUES(1,26,1,1,NULL);
INSERT INTO "item_state" VALUES(1,27,1,0,NULL);
INSERT INTO "item_state" VALUES(1,28,1,0,NULL);
INSERT INTO "item_state" VALUES(1,29,1,1,NULL);
INSERT INTO "item_state" VALUES(1,30,1,0,NULL);
INSERT INTO "item_state" VALUES(1,31,1,0,NULL);
INSERT INTO "item_state" VALUES(1,32,1,1,NULL);
INSERT INTO "item_state" VALUES(1,33,1,0,NULL);
INSERT INTO "item_state" VALUES(1,34,1,0,NULL);
INSERT INTO "item_state" VALUES(1,35,1,0,NULL);
INSERT INTO "item_state" VALUES(1,36,1,0,NULL);
INSERT INTO "item_state" VALUES(1,37,1,0,NULL);
INSERT INTO "item_state" VALUES(1,38,1,0,NULL);
INSERT INTO "item_state" VALUES(1,39,1,0,NULL);
INSERT INTO "item_state" VALUES(1,40,1,0,NULL);
INSERT INTO "item_state" VALUES(1,41,1,1,NULL);
INSERT INTO "item_state" VALUES(1,42,1,0,NULL);
INSERT INTO "item_state" VALUES(1,43,1,0,NULL);
INSERT INTO "item_state" VALUES(1,44,1,1,NULL);
INSERT INTO "item_state" VALUES(1,45,1,0,NULL);
INSERT INTO "item_state" VALUES(1,46,1,0,NULL);
INSERT INTO "item_state" VALUES(1,47,1,0,NULL);
INSERT INTO "item_state" VALUES(1,48,1,0,NULL);
INSERT INTO "item_state" VALUES(1,49,1,0,NULL);
INSERT INTO "item_state" VALUES(1,50,1,0,NULL);
INSERT INTO "item_state" VALUES(1,51,1,0,NULL);
INSERT INTO "item_state" VALUES(1,52,1,0,NULL);
INSERT INTO "item_state" VALUES(1,53,1,0,NULL);
INSERT INTO "item_state" VALUES(1,54,1,1,NULL);
INSERT INTO "item_state" VALUES(1,55,1,0,NULL);
INSERT INTO "item_state" VALUES(1,56,1,1,NULL);
INSERT INTO "item_state" VALUES(1,57,1,0,NULL);
INSERT INTO "item_state" VALUES(1,58,1,1,NULL);
INSERT INTO "item_state" VALUES(1,59,1,0,NULL);
INSERT INTO "item_state" VALUES(1,60,1,0,NULL);
INSERT INTO "item_state" VALUES(1,61,1,0,NULL);
CREATE TABLE item_word (
  item_set INTEGER NOT NULL REFERENCES item_set, word INTEGER NOT NULL, bits INTEGER NOT NULL,
  PRIMARY KEY (item_set, word)
) WITHOUT ROWID;
INSERT INTO "item_word" VALUES(1,0,3680288510);
INSERT INTO "item_word" VALUES(1,1,985656830);
CREATE TABLE kernel (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE launch (
  id INTEGER PRIMARY KEY,
  shape INTEGER NOT NULL REFERENCES shape, vector INTEGER NOT NULL REFERENCES vector,
  start_ns INTEGER, duration_ns INTEGER  -- NULL if unknown
);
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
CREATE TABLE probe_array (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  side INTEGER NOT NULL,
  arch TEXT, level TEXT, source TEXT,  -- of a unit; else NULL
  UNIQUE (name, side)
);
INSERT INTO "probe_array" VALUES(1,'app.cu#b7e01bae45da6f2b',1,'','branch','app.cu');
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
INSERT INTO "process" VALUES(1,1,'1dc1bfb72553f0de-24907-1247be-c6b1bdbe21c5e0c5',1212,'ended','ci',24907,NULL,'./a.out','/project',1798898403928523234,NULL,NULL);
CREATE TABLE process_gpu (
  process INTEGER NOT NULL REFERENCES process, device INTEGER NOT NULL, gpu INTEGER NOT NULL REFERENCES gpu,
  PRIMARY KEY (process, device, gpu)
) WITHOUT ROWID;
CREATE TABLE process_group (
  process INTEGER NOT NULL REFERENCES process, launch_group INTEGER NOT NULL REFERENCES launch_group,
  launches INTEGER NOT NULL,
  PRIMARY KEY (process, launch_group)
) WITHOUT ROWID;
CREATE TABLE run (
  id INTEGER PRIMARY KEY AUTOINCREMENT,  -- the id of a pruned run is never given again
  name TEXT NOT NULL UNIQUE,
  started_ns INTEGER NOT NULL,
  git_commit TEXT, git_branch TEXT, git_dirty INTEGER,  -- each NULL if unknown
  detail_pruned INTEGER NOT NULL DEFAULT 0              -- some of its rows in `launch` were dropped
);
INSERT INTO "run" VALUES(1,'base',1798898403914138700,NULL,NULL,NULL,0);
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
INSERT INTO "run_array" VALUES(1,1,NULL,NULL,0,'/project',1798898403928523234);
CREATE TABLE run_file (
  run INTEGER NOT NULL REFERENCES run, file INTEGER NOT NULL REFERENCES file,
  newest INTEGER NOT NULL,  -- true for exactly one version of each path; reports show only that one
  root TEXT NOT NULL,       -- what a relative path lay below at build time
  PRIMARY KEY (run, file)
) WITHOUT ROWID;
INSERT INTO "run_file" VALUES(1,1,1,'/project');
CREATE TABLE run_label (
  run INTEGER NOT NULL REFERENCES run, key TEXT NOT NULL, value TEXT NOT NULL,
  PRIMARY KEY (run, key)
) WITHOUT ROWID;
CREATE TABLE run_probe (
  run INTEGER NOT NULL REFERENCES run, array INTEGER NOT NULL REFERENCES probe_array,
  probe INTEGER NOT NULL, name TEXT,
  PRIMARY KEY (run, array, probe)
) WITHOUT ROWID;
CREATE TABLE run_test (
  run INTEGER NOT NULL REFERENCES run, test INTEGER NOT NULL REFERENCES test,
  inexact INTEGER NOT NULL,  -- 1 if it may have run more than it is credited with; 2 if so until all processes end
  PRIMARY KEY (run, test)
) WITHOUT ROWID;
INSERT INTO "run_test" VALUES(1,1,0);
CREATE TABLE run_total (
  run INTEGER NOT NULL REFERENCES run,
  side INTEGER NOT NULL,  -- 2 for either
  covered INTEGER NOT NULL, missed INTEGER NOT NULL, unmeasured INTEGER NOT NULL,
  PRIMARY KEY (run, side)
) WITHOUT ROWID;
CREATE TABLE run_word (
  run INTEGER NOT NULL REFERENCES run, array INTEGER NOT NULL REFERENCES probe_array,
  word INTEGER NOT NULL, bits INTEGER NOT NULL,
  PRIMARY KEY (run, array, word)
) WITHOUT ROWID;
INSERT INTO "run_word" VALUES(1,1,0,2137970363);
INSERT INTO "run_word" VALUES(1,1,1,481262);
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
CREATE TABLE site (
  array INTEGER NOT NULL REFERENCES probe_array,
  probe INTEGER NOT NULL,  -- -1 if it is unmeasured, -2 if no code was generated
  item INTEGER NOT NULL REFERENCES item,
  cause INTEGER REFERENCES cause,
  PRIMARY KEY (array, probe, item)
) WITHOUT ROWID;
INSERT INTO "site" VALUES(1,0,1,NULL);
INSERT INTO "site" VALUES(1,0,2,NULL);
INSERT INTO "site" VALUES(1,1,3,NULL);
INSERT INTO "site" VALUES(1,1,4,NULL);
INSERT INTO "site" VALUES(1,1,5,NULL);
INSERT INTO "site" VALUES(1,1,6,NULL);
INSERT INTO "site" VALUES(1,2,7,NULL);
INSERT INTO "site" VALUES(1,2,8,NULL);
INSERT INTO "site" VALUES(1,3,7,NULL);
INSERT INTO "site" VALUES(1,3,9,NULL);
INSERT INTO "site" VALUES(1,4,10,NULL);
INSERT INTO "site" VALUES(1,4,11,NULL);
INSERT INTO "site" VALUES(1,5,12,NULL);
INSERT INTO "site" VALUES(1,5,13,NULL);
INSERT INTO "site" VALUES(1,6,12,NULL);
INSERT INTO "site" VALUES(1,6,14,NULL);
INSERT INTO "site" VALUES(1,7,15,NULL);
INSERT INTO "site" VALUES(1,8,16,NULL);
INSERT INTO "site" VALUES(1,8,17,NULL);
INSERT INTO "site" VALUES(1,9,18,NULL);
INSERT INTO "site" VALUES(1,9,19,NULL);
INSERT INTO "site" VALUES(1,9,20,NULL);
INSERT INTO "site" VALUES(1,10,20,NULL);
INSERT INTO "site" VALUES(1,11,20,NULL);
INSERT INTO "site" VALUES(1,11,21,NULL);
INSERT INTO "site" VALUES(1,12,22,NULL);
INSERT INTO "site" VALUES(1,13,23,NULL);
INSERT INTO "site" VALUES(1,14,24,NULL);
INSERT INTO "site" VALUES(1,15,25,NULL);
INSERT INTO "site" VALUES(1,16,26,NULL);
INSERT INTO "site" VALUES(1,17,27,NULL);
INSERT INTO "site" VALUES(1,18,25,NULL);
INSERT INTO "site" VALUES(1,19,25,NULL);
INSERT INTO "site" VALUES(1,19,28,NULL);
INSERT INTO "site" VALUES(1,20,29,NULL);
INSERT INTO "site" VALUES(1,21,30,NULL);
INSERT INTO "site" VALUES(1,22,31,NULL);
INSERT INTO "site" VALUES(1,22,33,NULL);
INSERT INTO "site" VALUES(1,23,32,NULL);
INSERT INTO "site" VALUES(1,24,33,NULL);
INSERT INTO "site" VALUES(1,24,34,NULL);
INSERT INTO "site" VALUES(1,25,35,NULL);
INSERT INTO "site" VALUES(1,26,36,NULL);
INSERT INTO "site" VALUES(1,27,37,NULL);
INSERT INTO "site" VALUES(1,28,37,NULL);
INSERT INTO "site" VALUES(1,28,38,NULL);
INSERT INTO "site" VALUES(1,29,39,NULL);
INSERT INTO "site" VALUES(1,30,39,NULL);
INSERT INTO "site" VALUES(1,30,40,NULL);
INSERT INTO "site" VALUES(1,32,39,NULL);
INSERT INTO "site" VALUES(1,32,41,NULL);
INSERT INTO "site" VALUES(1,33,42,NULL);
INSERT INTO "site" VALUES(1,34,39,NULL);
INSERT INTO "site" VALUES(1,35,39,NULL);
INSERT INTO "site" VALUES(1,35,43,NULL);
INSERT INTO "site" VALUES(1,36,44,NULL);
INSERT INTO "site" VALUES(1,37,45,NULL);
INSERT INTO "site" VALUES(1,38,46,NULL);
INSERT INTO "site" VALUES(1,38,47,NULL);
INSERT INTO "site" VALUES(1,38,48,NULL);
INSERT INTO "site" VALUES(1,39,49,NULL);
INSERT INTO "site" VALUES(1,39,50,NULL);
INSERT INTO "site" VALUES(1,39,51,NULL);
INSERT INTO "site" VALUES(1,40,51,NULL);
INSERT INTO "site" VALUES(1,41,52,NULL);
INSERT INTO "site" VALUES(1,42,53,NULL);
INSERT INTO "site" VALUES(1,42,55,NULL);
INSERT INTO "site" VALUES(1,43,54,NULL);
INSERT INTO "site" VALUES(1,44,55,NULL);
INSERT INTO "site" VALUES(1,45,55,NULL);
INSERT INTO "site" VALUES(1,45,56,NULL);
INSERT INTO "site" VALUES(1,46,57,NULL);
INSERT INTO "site" VALUES(1,47,58,NULL);
INSERT INTO "site" VALUES(1,48,59,NULL);
INSERT INTO "site" VALUES(1,49,60,NULL);
INSERT INTO "site" VALUES(1,50,61,NULL);
CREATE TABLE source (hash INTEGER PRIMARY KEY, text BLOB NOT NULL);
INSERT INTO "source" VALUES(-7852606813771265635,X'2F2F20436F6465207468617420666F726D617420312773206375636F7620636F756E74656420696E20616E6F74686572207761792E20626173652E73716C206973206974732072756E206F6620746869732066696C652C207768696368206D757374206E6F74206368616E67652E0A2F2F20636C616E672D666F726D6174206F66660A23646566696E6520434845434B2863616C6C2920646F207B20696620282863616C6C2920213D2030292072657475726E202D313B207D207768696C65202830290A23646566696E65204F4E43455F5448454E28782920646F207B7D207768696C65202830293B206966202878290A23646566696E652043414C4C282E2E2E29205F5F56415F415247535F5F28290A23646566696E6520444546494E45282E2E2E29205F5F56415F415247535F5F0A696E742073756D3B0A0A696E742072656675736528696E74207829207B207468726F7720783B207D0A696E74207468726F7567685F6361737428766F6964202A656E7472792C20696E74207829207B0A202078203D202828696E7420282A2928696E742929656E747279292878293B0A202072657475726E2078202B20313B0A7D0A0A444546494E4528696E7420756E757365642829207B2072657475726E20313B207D0A20202020202020696E7420757365642829207B2072657475726E20323B207D290A0A73747275637420526F7773207B20696E74206E3B20526F777328696E7420762C20696E7429203A206E287629207B7D20526F777328696E74207629207B206E203D20763B207D207D3B0A74656D706C617465203C636C61737320463E20766F6964206F70657261746F723E3E28526F777320726F77732C2046206561636829207B2069662028726F77732E6E29206561636828293B207D0A696E742063686F73656E203D2073756D203F2031203A20323B0A636F6E73746578707220696E7420747769636528696E74207829207B2072657475726E2032202A20783B207D0A7374617469635F617373657274287477696365283129203D3D20322C202222293B0A0A696E7420737465707328696E74207829207B0A2020434845434B2878202D2031293B0A20204F4E43455F5448454E2878292073756D2B2B3B0A20207768696C65202874727565290A20202020696620282B2B78203E20322920627265616B3B0A2020526F7773283029203E3E205B5D207B0A2020202073756D203D203130303B0A20207D3B0A20205B5D207B2073756D2B2B3B207D28293B0A202043414C4C285B265D207B0A202020206966202878203E2039292073756D203D203130303B0A202020206966202878292073756D2B2B3B0A20207D293B0A202072657475726E20303B0A7D0A0A696E74206F7074696F6E616C2829207B0A202072657475726E20373B0A7D0A0A696E74206D61696E28696E7420636F756E742C2063686172202A2A29207B0A2020747279207B207468726F7567685F636173742828766F6964202A297265667573652C2031293B207D2063617463682028696E7429207B2073756D2B2B3B207D0A202069662028636F756E74203D3D203129207B0A20202020434845434B286F7074696F6E616C2829202D2037293B0A2020202073756D202B3D2031303B0A20207D0A202072657475726E207374657073283129202B2075736564282920213D20323B0A7D0A');
CREATE TABLE test (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
INSERT INTO "test" VALUES(1,'a.out');
CREATE TABLE test_file (
  run INTEGER NOT NULL REFERENCES run, file INTEGER NOT NULL REFERENCES file,
  test INTEGER NOT NULL REFERENCES test,
  device_set INTEGER REFERENCES item_set, host_set INTEGER REFERENCES item_set,
  either_set INTEGER NOT NULL REFERENCES item_set,
  PRIMARY KEY (run, file, test)
) WITHOUT ROWID;
INSERT INTO "test_file" VALUES(1,1,1,NULL,1,1);
CREATE TABLE test_nesting (
  run INTEGER NOT NULL REFERENCES run, around INTEGER NOT NULL REFERENCES test, test INTEGER NOT NULL REFERENCES test,
  PRIMARY KEY (run, around, test)
) WITHOUT ROWID;
CREATE TABLE test_word (
  run INTEGER NOT NULL REFERENCES run, test INTEGER NOT NULL REFERENCES test,
  array INTEGER NOT NULL REFERENCES probe_array, word INTEGER NOT NULL, bits INTEGER NOT NULL,
  PRIMARY KEY (run, test, array, word)
) WITHOUT ROWID;
CREATE TABLE unit_build (notes_id INTEGER PRIMARY KEY, array INTEGER NOT NULL REFERENCES probe_array);
INSERT INTO "unit_build" VALUES(4784012680647391874,1);
CREATE TABLE unit_file (
  array INTEGER NOT NULL REFERENCES probe_array, file INTEGER NOT NULL REFERENCES file,
  PRIMARY KEY (array, file)
) WITHOUT ROWID;
INSERT INTO "unit_file" VALUES(1,1);
CREATE TABLE unit_notes (array INTEGER PRIMARY KEY REFERENCES probe_array, notes BLOB NOT NULL);
INSERT INTO "unit_notes" VALUES(1,X'7F4355434F564E0A89030000000000002B6FDA45AE1BE0B701010100006170702E6375000033016170702E6375009D095A30B5EF05934C000009000100000A000200000B000200000C000200000F000300000F00040000120005000013000600001300070000150009000018000A000019000A000019000B000019000C00001A001000001A001300001A001400001B001600001C001700001C001900001D021B000020001C000020001D000021031E000021001F00002100210000210023000021002400002500260000280027000029002700002C002800002D002800002D002900002E002A00002F002B00002F002D00002F002E0000300032000032003301000900017265667573650001000A03027468726F7567685F636173740001000F0003756E757365640001000F000475736564000100120005526F77733A3A526F77730001001300066F70657261746F723E3E0001001500097477696365000100180E0A737465707300010020001D73746570733A3A7B6C616D626461282923317D00010021001F73746570733A3A7B6C616D626461282923327D0001002802276F7074696F6E616C0001002C07286D61696E0002001300070000BA7CA9E19CFA63BB747275650002001300080001BA7CA9E19CFA63BB66616C736500020019000C000088A9E5974C3F24C97472756500020019000D000188A9E5974C3F24C966616C736500020019000E0100DC25136DF77E01077472756500020019000F0101DC25136DF77E010766616C73650002001A00110000990041DD2E6708AD747275650002001A00120001990041DD2E6708AD66616C73650002001A00140100C223B1AAB8A052AE747275650002001A00150101C223B1AAB8A052AE66616C73650002001B001700006A734378E380ED45747275650002001B001800016A734378E380ED4566616C73650002001C00190000A1CDDBC2A893453A747275650002001C001A0001A1CDDBC2A893453A66616C73650002002100210000FAE4743539326784747275650002002100220001FAE474353932678466616C73650002002100240100C223B1AAB8A052AE747275650002002100250101C223B1AAB8A052AE66616C73650002002E002B0000CF5E898FC7F35870747275650002002E002C0001CF5E898FC7F3587066616C73650002002F002E0000CB31C982CAE3F66D747275650002002F002F0001CB31C982CAE3F66D66616C73650002002F00300100DC25136DF77E0107747275650002002F00310101DC25136DF77E010766616C7365000000');
CREATE TABLE unit_problem (
  array INTEGER NOT NULL REFERENCES probe_array, message TEXT NOT NULL,
  PRIMARY KEY (array, message)
) WITHOUT ROWID;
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
CREATE VIEW set_item AS
SELECT item_word.item_set AS item_set, item_word.word * 32 + bit.n AS item
FROM item_word CROSS JOIN bit ON item_word.bits >> bit.n & 1;
CREATE VIEW item_coverage AS
SELECT item_state.run AS run_id, file.path AS path, item.line AS line, item.kind AS kind,
       item.number AS number, item.text AS text, item.last_line AS last_line,
       CASE item_state.side WHEN 0 THEN 'device' ELSE 'host' END AS side,
       CASE item_state.state WHEN 0 THEN 'covered' WHEN 3 THEN 'unmeasured' ELSE 'missed' END AS state,
       CASE item_state.state
         WHEN 2 THEN 'no code was generated'
         WHEN 3 THEN (SELECT text FROM cause WHERE id = item_state.cause)
       END AS cause
FROM run_file
JOIN file ON file.id = run_file.file
CROSS JOIN item ON item.file = run_file.file
CROSS JOIN item_state ON item_state.run = run_file.run AND item_state.item = item.id
WHERE run_file.newest;
CREATE VIEW launch_item AS
SELECT launch.id AS launch_id, file.path AS path, item.line AS line, item.kind AS kind,
       item.number AS number, item.text AS text
FROM launch
CROSS JOIN shape ON shape.id = launch.shape
CROSS JOIN vector ON vector.id = launch.vector
CROSS JOIN item_word ON item_word.item_set = vector.item_set
CROSS JOIN bit ON item_word.bits >> bit.n & 1
CROSS JOIN item NOT INDEXED ON item.id = item_word.word * 32 + bit.n
CROSS JOIN run_file ON run_file.run = shape.run AND run_file.file = item.file AND run_file.newest
CROSS JOIN file NOT INDEXED ON file.id = item.file;
CREATE VIEW run_gpu AS
SELECT process.run AS run_id, gpu.name AS name, gpu.arch AS arch, gpu.driver AS driver, gpu.toolkit AS toolkit
FROM process CROSS JOIN process_gpu ON process_gpu.process = process.id CROSS JOIN gpu ON gpu.id = process_gpu.gpu;
CREATE VIEW run_version AS SELECT run, file, path, newest FROM file CROSS JOIN run_file ON file = id;
CREATE VIEW run_level AS SELECT run, level FROM run_array CROSS JOIN probe_array ON id = array;
CREATE VIEW runs AS
SELECT id AS run_id, name, strftime('%Y-%m-%dT%H:%M:%fZ', started_ns / 1e9, 'unixepoch') AS started_at,
       git_commit, git_branch, git_dirty, detail_pruned,
       (SELECT group_concat(DISTINCT host) FROM process WHERE process.run = run.id) AS hosts,
       (SELECT group_concat(DISTINCT name) FROM run_gpu WHERE run_id = run.id) AS gpus,
       (SELECT group_concat(DISTINCT arch) FROM run_gpu WHERE run_id = run.id) AS archs,
       (SELECT group_concat(DISTINCT driver) FROM run_gpu WHERE run_id = run.id) AS drivers,
       (SELECT group_concat(DISTINCT toolkit) FROM run_gpu WHERE run_id = run.id) AS toolkits
FROM run;
CREATE VIEW run_labels AS SELECT run AS run_id, key, value FROM run_label;
CREATE VIEW process_gpus AS
SELECT process_gpu.process AS process_id, process_gpu.device AS device,
       gpu.name AS gpu, gpu.arch AS arch, gpu.driver AS driver, gpu.toolkit AS toolkit
FROM process_gpu JOIN gpu ON gpu.id = process_gpu.gpu;
CREATE VIEW processes AS
SELECT id AS process_id, run AS run_id, host, rank, command,
       (SELECT group_concat(DISTINCT gpu) FROM process_gpus WHERE process_id = process.id) AS gpu,
       (SELECT group_concat(DISTINCT arch) FROM process_gpus WHERE process_id = process.id) AS arch,
       fate = 'ended' AS ended,
       (SELECT max(driver) FROM process_gpus WHERE process_id = process.id) AS driver,
       (SELECT max(toolkit) FROM process_gpus WHERE process_id = process.id) AS toolkit,
       pid, directory, strftime('%Y-%m-%dT%H:%M:%fZ', started_ns / 1e9, 'unixepoch') AS process_started_at
FROM process;
CREATE VIEW tests AS
SELECT run_test.run AS run_id, test.name AS test, run_test.inexact <> 0 AS inexact
FROM run_test JOIN test ON test.id = run_test.test;
CREATE VIEW launches AS
SELECT launch.id AS launch_id, process.id AS process_id, process.run AS run_id,
       test.name AS test, kernel.name AS kernel,
       CASE WHEN shape.finished THEN 'finished' ELSE 'unfinished' END AS status,
       grid_x, grid_y, grid_z, block_x, block_y, block_z, device, stream,
       launch.start_ns AS start_ns, launch.duration_ns AS duration_ns, launch.vector AS vector_id,
       (SELECT arch FROM gpu WHERE id = shape.gpu) AS gpu_arch
FROM launch
JOIN shape ON shape.id = +launch.shape
JOIN process ON process.id = +shape.process AND launch.id BETWEEN process.first_launch AND process.last_launch
CROSS JOIN test ON test.id = shape.test
CROSS JOIN kernel ON kernel.id = shape.kernel;
CREATE VIEW launch_groups AS
SELECT launch_group.run AS run_id, test.name AS test, kernel.name AS kernel,
       (SELECT arch FROM gpu WHERE id = launch_group.gpu) AS gpu_arch,
       launch_group.vector AS vector_id, launch_group.launches AS launches, launch_group.example AS launch_id
FROM launch_group
CROSS JOIN test ON test.id = launch_group.test
CROSS JOIN kernel ON kernel.id = launch_group.kernel;
CREATE VIEW launch_group_lines AS
SELECT launch_group.run AS run_id, test.name AS test, kernel.name AS kernel, launch_group.vector AS vector_id,
       launch_group.launches AS launches, file.path AS path, item.line AS line
FROM launch_group
CROSS JOIN vector ON vector.id = launch_group.vector
CROSS JOIN item_word ON item_word.item_set = vector.item_set
CROSS JOIN bit ON item_word.bits >> bit.n & 1
CROSS JOIN item NOT INDEXED ON item.id = item_word.word * 32 + bit.n AND item.kind = 0
CROSS JOIN run_file ON run_file.run = launch_group.run AND run_file.file = item.file AND run_file.newest
CROSS JOIN file NOT INDEXED ON file.id = item.file
CROSS JOIN test ON test.id = launch_group.test
CROSS JOIN kernel ON kernel.id = launch_group.kernel;
CREATE VIEW vectors AS
SELECT vector_word.vector AS vector_id, probe_array.name AS array, word, bits
FROM vector_word CROSS JOIN probe_array ON probe_array.id = vector_word.array;
CREATE VIEW launch_probes AS
SELECT launch.id AS launch_id, probe_array.name AS array, vector_word.word * 32 + bit.n AS probe
FROM launch
CROSS JOIN vector_word ON vector_word.vector = launch.vector
CROSS JOIN probe_array ON probe_array.id = vector_word.array
CROSS JOIN bit ON vector_word.bits >> bit.n & 1;
CREATE VIEW launch_lines AS SELECT launch_id, path, line FROM launch_item WHERE kind = 0;
CREATE VIEW launch_branches AS
SELECT launch_id, path, line, number AS branch, text AS label FROM launch_item WHERE kind = 2;
CREATE VIEW test_lines AS
SELECT run_file.run AS run_id, test.name AS test, file.path AS path, item.line AS line
FROM run_file
JOIN file ON file.id = run_file.file
CROSS JOIN test_file ON test_file.run = run_file.run AND test_file.file = run_file.file
CROSS JOIN test ON test.id = test_file.test
CROSS JOIN item_word ON item_word.item_set = test_file.either_set
CROSS JOIN bit ON item_word.bits >> bit.n & 1
CROSS JOIN item NOT INDEXED ON item.id = item_word.word * 32 + bit.n
WHERE run_file.newest AND item.kind = 0;
CREATE VIEW probe_coverage AS
SELECT run_id, array, probe, side,
       CASE WHEN hit THEN 'covered' WHEN cause IS NULL THEN 'missed' ELSE 'unmeasured' END AS state,
       name AS probe_name, CASE WHEN hit THEN NULL ELSE cause END AS cause
FROM (
  SELECT run_probe.run AS run_id, probe_array.name AS array, run_probe.probe AS probe, run_probe.name AS name,
         CASE probe_array.side WHEN 0 THEN 'device' ELSE 'host' END AS side,
         (SELECT bits >> (run_probe.probe % 32) & 1 FROM run_word
          WHERE run = run_probe.run AND array = run_probe.array AND word = run_probe.probe / 32) AS hit,
         (SELECT text FROM cause WHERE id = run_array.cause) AS cause
  FROM run_probe
  JOIN run_array ON run_array.run = run_probe.run AND run_array.array = run_probe.array
  JOIN probe_array ON probe_array.id = run_probe.array
);
CREATE VIEW line_coverage AS SELECT run_id, path, line, side, state, cause FROM item_coverage WHERE kind = 0;
CREATE VIEW function_coverage AS
SELECT run_id, path, line, text AS function, side, state, cause, last_line FROM item_coverage WHERE kind = 1;
CREATE VIEW branch_coverage AS
SELECT run_id, path, line, number AS branch, side, state, cause, text AS label FROM item_coverage WHERE kind = 2;
CREATE VIEW condition_coverage AS
SELECT run_id, path, line, number AS condition, side, state, cause, text AS label
FROM item_coverage WHERE kind = 3;
CREATE VIEW problems AS
SELECT run AS run_id, +kind AS kind, +message AS message, +incomplete AS incomplete FROM problem
UNION ALL
SELECT run, CASE fate WHEN 'running' THEN 'process-running' ELSE 'process-died' END,
       'process ' || pid || ' on ' || host || ' (' || command || ') ' ||
       CASE fate
         WHEN 'died' THEN 'died; what it ran in its last second may be missing'
         WHEN 'running' THEN 'was still running when its results were last read; the rest comes when it ends'
         ELSE 'died or is still running; what it ran last may be missing'
       END, 0
FROM process WHERE fate <> 'ended'
UNION ALL
SELECT run, 'file-versions',
       path || ' changed between builds, so this run saw ' ||
       (SELECT count(*) FROM run_version WHERE run = old.run AND path = old.path) ||
       ' versions of it; only the newest is shown. Rebuild everything and start a new run', 0
FROM (SELECT run, file, path FROM run_file CROSS JOIN file ON id = file WHERE NOT newest) AS old
WHERE file = (SELECT min(file) FROM run_version WHERE run = old.run AND path = old.path AND NOT newest)
UNION ALL
SELECT id, 'mixed-levels',
       'units were built at different levels (' ||
       (SELECT group_concat(DISTINCT level) FROM run_level WHERE run_level.run = run.id) ||
       '), so a branch or condition that ran in one may show as missed; rebuild with one CUCOV_LEVEL', 0
FROM run WHERE (SELECT count(DISTINCT level) FROM run_level WHERE run_level.run = run.id) > 1;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('run',1);
COMMIT;
