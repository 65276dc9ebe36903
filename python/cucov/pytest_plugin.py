"""Names each test for the collector, and hands kernels' lines to coverage.py before it reports."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Generator
from typing import Any

import pytest

from . import startup

NO_TEST = "(no test)"
LONGEST_VARIABLE = 4096  # a much longer one would make exec fail


class Session:
    def __init__(self, config: pytest.Config, collector: ctypes.CDLL, given: str | None) -> None:
        self.config = config
        self.collector = collector
        self.given = given  # by the user, CTest or an enclosing test; it wins, as that is the name they know
        self.running: str | None = None
        self.paused: list[str | None] = []
        self.names = {NO_TEST, given or NO_TEST}
        self.paths: dict[object, str] = {}
        self.has_groups = False
        self.warnings: list[str] = []

    def name(self, test: str | None) -> None:
        """The collector tells children through C's environment, of which `os.environ` is only a copy."""
        if self.given:
            return
        self.running = test
        self.names.add(test or NO_TEST)
        encoded = test.encode(errors="backslashreplace") if test else None
        self.collector.cucov_set_test(encoded)
        is_passed = encoded and len(encoded) < LONGEST_VARIABLE and b"\0" not in encoded
        os.environ["CUCOV_TEST"] = os.fsdecode(encoded) if encoded and is_passed else NO_TEST

    def pause(self) -> None:
        self.paused.append(self.running)
        self.name(None)

    def resume(self) -> None:
        self.name(self.paused.pop() if self.paused else self.running)

    def argument_for(self, item: pytest.Item) -> str:
        """What picks this test on the command line. An id starts at the rootdir, and xdist may add "@group"."""
        _, separator, rest = item.nodeid.partition("::")
        if self.has_groups and rest.rfind("@") > rest.rfind("]"):
            rest = rest.rpartition("@")[0]
        path = item.path if hasattr(item, "path") else item.fspath  # before pytest 7
        if path not in self.paths:
            self.paths[path] = os.path.relpath(path, self.config.invocation_params.dir)
        return self.paths[path] + separator + rest

    def pytest_sessionstart(self) -> None:
        self.has_groups = self.config.getoption("loadgroup", False)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        self.name(self.argument_for(item))
        yield
        self.name(None)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        """A fixture that tests share is not of the one that happens to come first, or last."""
        if fixturedef.scope == "function":
            yield
            return
        fixturedef.addfinalizer(self.resume)  # finalizers run backwards
        self.pause()
        yield
        self.resume()
        fixturedef.addfinalizer(self.pause)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        """A `conftest.py` may name tests so, and a worker that crashes hands on no names."""
        self.names.add(nodeid)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self.names.update(getattr(node, "workeroutput", {}).get("cucov_names", ()))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Generator[None, Any, None]:
        yield
        from . import sources, to_coverage

        if not startup.covers_kernels() or not to_coverage.is_measuring(self.config):
            return
        sources.finish_early()
        self.collector.cucov_save()
        if hasattr(self.config, "workeroutput"):
            self.config.workeroutput["cucov_names"] = list(self.names)
        else:
            to_coverage.add_before_report(self.config, self.names, self.warnings.append)

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for warning in self.warnings:
            terminalreporter.write_line(f"cucov: {warning}", yellow=True)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """It comes before any extension starts the collector, which would take the command line for a test."""
    path, inherited = os.environ.get("CUDA_INJECTION64_PATH", ""), os.environ.get("CUCOV_TEST")
    if os.path.basename(path) != "libcucov.so":
        return
    given = inherited if inherited != NO_TEST else None
    os.environ["CUCOV_TEST"] = given or NO_TEST

    def restore() -> None:
        os.environ.pop("CUCOV_TEST", None)
        if inherited is not None:
            os.environ["CUCOV_TEST"] = inherited

    early_config.add_cleanup(restore)
    try:
        collector = ctypes.CDLL(path)
    except OSError as error:
        startup.warn(f"tests are not named: {error}")
        return
    if not given:
        collector.cucov_set_test(None)
    early_config.pluginmanager.register(Session(early_config, collector, given), "cucov")
