"""Upgrading cucov between two runs loses nothing, and hides no real loss."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "upgrade"


@pytest.fixture(scope="module")
def built(module_work):
    with closing(sqlite3.connect(module_work.path / "cucov.db")) as connection:
        connection.executescript((FOLDER / "base.sql").read_text())
    module_work.write("app.cu", (FOLDER / "app.cu").read_text())
    module_work.cucov("--root=.", "nvcc", "app.cu")
    return module_work


def changes_after(work, name, *arguments, status):
    work.cucov("run", "--run", name, "--", "./a.out", *arguments, env={"CUDA_VISIBLE_DEVICES": ""})
    diff = json.loads(work.cucov("diff", "--format", "json", "base", name, status=status).stdout)
    return [(change["change"], change["kind"], change["line"]) for change in diff["changes"]]


def test_the_same_tests_of_the_same_source_lose_nothing(built):
    assert changes_after(built, "same", status=0) == []


def test_what_no_longer_runs_is_still_lost(built):
    lines = [("missed", "line", line) for line in (40, 41, 47, 48)]
    others = [("missed", "function", 40), ("missed", "branch", 46), ("gained", "branch", 46)]
    assert changes_after(built, "fewer", "skip", status=1) == lines + others


def test_diff_says_what_it_leaves_out_and_does_so_only_between_releases(built):
    for name, *arguments in ["all"], ["some", "skip"]:
        built.cucov("run", "--run", name, "--", "./a.out", *arguments, env={"CUDA_VISIBLE_DEVICES": ""})
    for base, is_left_out in ("base", True), ("all", False):
        diff = json.loads(built.cucov("diff", "--format", "json", base, "some", status=1).stdout)
        assert any(diff["left_out"].values()) == is_left_out
        for form in "text", "markdown":
            text = built.cucov("diff", "--format", form, base, "some", status=1).stdout
            assert ("were left out" in text) == is_left_out
