"""Builds the programs of programs/ with plain nvcc, and runs them under the collector."""

from concurrent.futures import ThreadPoolExecutor

from collector_tools import HERE


def builder(builds):
    def build(work):
        def one(name):
            words = [
                HERE / "programs" / word if word.endswith(".cu") else word for word in builds[name].split()
            ]
            words += [] if "-arch" in builds[name] else ["-arch=native"]
            work.run("nvcc", "-std=c++17", f"-I{work.prefix / 'include'}", *words, "-o", name)

        with ThreadPoolExecutor() as pool:
            list(pool.map(one, builds))

    return build


def runner(work, built, default):
    def run(*arguments, program=default, status=0, **env):
        done = work.collect(built / program, *arguments, status=status, env=env, timeout=30)
        work.cucov("runs")
        print(done.stderr, work.sql("select kind, message from problems"))
        return done

    return run


def each(*probes):
    return [[probe] for probe in probes]
