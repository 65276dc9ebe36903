"""Random suites, compared with a model made of sets: written to one database, merged from several, and pruned."""

import random
from collections import Counter
from dataclasses import dataclass

import pytest
from store_helpers import assert_whole, dump, make

PROBES = 70


@dataclass
class Unit:
    name: str
    side: str
    sites: list  # (path, line, probe)

    def script(self):
        sites = "".join(f"file {path} hash=1\nline {line} {probe}\n" for path, line, probe in self.sites)
        return f"unit {self.name} {self.side}\n{sites}"

    def lines(self, probes):
        return {(path, line) for path, line, probe in self.sites if probe in probes}


class Suite:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.units = [self.random_unit(f"u{n}", "host" if n > 3 else "device") for n in range(6)]
        self.states, self.test_lines, self.launches, self.probes = {}, set(), {}, set()
        self.processes = [self.random_process(f"run{n % 3}") for n in range(9)]

    def random_unit(self, name, side):
        pick = self.random.randrange
        return Unit(name, side, [(f"f{pick(3)}.cu", 1 + pick(50), pick(PROBES)) for _ in range(60)])

    def note(self, run, unit, lines, state):
        order = ["covered", "missed", "unmeasured"]
        for path, line in lines:
            key = (run, path, line, unit.side)
            self.states[key] = min(state, self.states.get(key, state), key=order.index)

    def random_bits(self, run, test, units):
        words, ran = [], set()
        for unit in units:
            probes = self.random.sample(range(PROBES), self.random.choice([1, 1, 9]))
            words.append(f"{unit.name}:{','.join(map(str, probes))}")
            self.note(run, unit, unit.lines(probes), "covered")
            ran |= unit.lines(probes)
        self.test_lines |= {(run, test, *line) for line in ran if test != "-"}
        return " ".join(words), ran

    def random_process(self, run):
        script = [f"process run={run}", "array cucov device"]
        units = self.random.sample(self.units, 4)
        for unit in units:
            unmeasured = self.random.random() < 0.3
            script.append(f"load {unit.name}" + " cause=why" * unmeasured)
            self.note(run, unit, unit.lines(range(PROBES)), "unmeasured" if unmeasured else "missed")
        for _ in range(8):
            test, grid, probe = (
                f"t{self.random.randrange(4)}",
                len(self.launches) + 1,
                self.random.randrange(99),
            )
            kernel, times = f"k{grid % 3}", self.random.randint(1, 3)
            bits, ran = self.random_bits(run, test, [unit for unit in units[:3] if unit.side == "device"])
            script += [f"test {test}", f"launch {kernel} {bits} cucov:{probe} grid={grid} times={times}"]
            self.launches[grid] = (run, test, kernel, times, ran, probe)
            self.probes.add((run, probe))
        for test in ("t0", "t9", "-"):
            script += [f"test {test}", "bits " + self.random_bits(run, test, self.random.sample(units, 2))[0]]
        return "\n".join(script) + "\n"

    def write(self, work, processes, db="cucov.db"):
        make(work, "".join(unit.script() for unit in self.units) + "".join(processes), db)

    def check(self, work, runs=("run0", "run1", "run2"), detailed=None):
        def rows(columns, view):
            return Counter(work.sql(f"SELECT {columns} FROM {view} JOIN runs USING (run_id)"))

        def kept(expected, names=runs):
            return Counter(row for row in expected if row[0] in names)

        assert_whole(work)
        states = [(*key, state) for key, state in self.states.items()]
        assert rows("name, path, line, side, state", "line_coverage") == kept(states)
        assert rows("name, test, path, line", "test_lines") == kept(self.test_lines)
        assert rows("runs.name, probe", "probe_coverage") == kept(self.probes)
        launches = [
            (*each[:3], grid, *each[4:]) for grid, each in self.launches.items() for _ in range(each[3])
        ]
        groups = work.sql(
            "SELECT name, test, kernel, sum(launches) FROM launch_groups JOIN runs USING (run_id) GROUP BY 1, 2, 3"
        )
        assert {row[:3]: row[3] for row in groups} == kept(each[:3] for each in launches)
        ran = work.sql(
            "SELECT name, test, kernel, path, line, sum(launches) FROM launch_group_lines JOIN runs USING (run_id) GROUP BY 1, 2, 3, 4, 5"
        )
        assert {row[:5]: row[5] for row in ran} == kept(
            (*each[:3], *line) for each in launches for line in each[4]
        )
        detailed = runs if detailed is None else detailed
        assert rows("name, test, kernel, grid_x", "launches") == kept(
            (each[:4] for each in launches), detailed
        )
        assert rows("name, grid_x, path, line", "launches JOIN launch_lines USING (launch_id)") == kept(
            ((each[0], each[3], *line) for each in launches for line in each[4]), detailed
        )
        assert rows(
            "name, grid_x, probe",
            "launches JOIN (SELECT * FROM launch_probes WHERE array = 'cucov') USING (launch_id)",
        ) == kept(((each[0], each[3], each[5]) for each in launches), detailed)
        examples = "launch_groups JOIN launches USING (launch_id, run_id, test, kernel, vector_id)"
        assert rows("name", examples) == kept(rows("name", "launch_groups").elements(), detailed)


@pytest.mark.parametrize("seed", range(4))
def test_one_database_agrees_with_the_model(work, seed):
    suite = Suite(seed)
    suite.write(work, suite.processes)
    suite.check(work)


@pytest.mark.parametrize("seed", range(4))
def test_merged_parts_agree_with_the_model_and_merging_again_changes_nothing(work, seed):
    suite = Suite(seed)
    suite.random.shuffle(suite.processes)
    for n, db in enumerate(("cucov.db", "b.db", "c.db")):
        suite.write(work, suite.processes[n::3], db)
    work.cucov("merge", "--db", "b.db", "c.db")
    work.cucov("merge", "c.db", "b.db")
    suite.check(work)
    before = dump(work)
    work.cucov("merge", "b.db", "c.db", "cucov.db")
    assert dump(work) == before


@pytest.mark.parametrize("seed", range(4))
def test_pruning_leaves_the_other_runs_alone_and_what_went_can_come_back(work, seed):
    suite = Suite(seed)
    suite.write(work, suite.processes)
    work.cucov("merge", "--db", "copy.db", "cucov.db")
    work.cucov("prune", "--keep", "1")
    suite.check(work, ["run2"])
    work.cucov("merge", "copy.db")
    suite.check(work)
    work.cucov("prune", "--detail", "--keep", "2")
    suite.check(work, detailed=["run1", "run2"])
    (work.path / "cucov.db").rename(work.path / "pruned.db")
    work.cucov("merge", "pruned.db")
    suite.check(work, detailed=["run1", "run2"])
