"""`diff` and `report` need memory for what they show, and not for all that a run holds."""

import json
import os
import resource

import pytest
from report_tools import make


def within(work, megabytes, *arguments, **options):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))

    if b"__asan_init" in (work.prefix / "bin/cucov").read_bytes() or "TSAN_OPTIONS" in os.environ:
        pytest.skip("a sanitizer maps more than that")
    return work.cucov(*arguments, preexec_fn=limit, **options).stdout


def test_a_loss_names_the_first_of_its_tests_and_counts_them_all(work):
    """4,000 lines by 2,000 tests would be 32 MB at four bytes each."""
    work.write("a.cu", "step();\n" * 4001)
    script = "unit u host\nfile a.cu\nlines 1 4001 0 per=2000\nprocess run=before\n"
    script += "".join(f"test t{n:04}\nbits u:0,1\n" for n in range(1998))
    script += "test x\nbits u:0\ntest y\nbits u:1\nprocess run=after\ntest t0001\nbits u:2\n"
    make(work, script)
    for form in "text", "markdown":  # two rows, whose tests differ only in the last
        assert (
            within(work, 24, "diff", "--format", form, status=1).count("t0009 (no longer runs) and 1989 more")
            == 2
        )
    changes = json.loads(within(work, 24, "diff", "--format=json", status=1))["changes"]
    losses = [change for change in changes if change["change"] == "missed"]
    assert [loss["line"] for loss in losses] == list(range(1, 4001))
    first = [{"name": f"t{n:04}", "still_runs": n == 1} for n in range(20)]
    assert all((loss["more_tests"], loss["tests"]) == (1979, first) for loss in losses)
    assert "TOTAL 99.98%" in within(work, 24, "report", "--run=before", "--test=*")


def test_a_large_array_is_held_as_bits(work):
    """At 80 bytes a probe it would take 42 MB."""
    probes = 1 << 19
    script = f"process run=before\narray own device listed={probes}\nname own 70 odd\nname own 600001 far\n"
    script += f"test low\nbits own:0-{probes // 4 - 1}\ntest high\nbits own:{probes * 3 // 4}-{probes - 1}\n"
    make(work, script + "test spare\nbits own:5\n")
    text = within(work, 24, "report")
    assert "262144 of 524289 set\n  set: 0-69, 70 (odd), 71-131071, 393216-524287\n" in text
    assert "not set: 131072-393215, 600001 (far)\n" in text
    assert "  set: 393216-524287\n" in within(work, 24, "report", "--test=high")
    assert work.cucov("minimize").stdout.split() == ["high", "low"]
    (array,) = json.loads(within(work, 24, "report", "--format=json"))["arrays"]
    assert [probe["probe"] for probe in array["probes"]] == [*range(probes), 600001]
    assert array["probes"][70] == {"probe": 70, "name": "odd", "state": "covered"}
    within(work, 24, "report", "--format=html")
    assert '"covered":262144,"missed":262145' in (work.path / "cucov-html/index.html").read_text()
    rest = f"0-69,71-{probes // 4},{probes * 3 // 4}-{probes - 1}"
    make(work, f"process run=after\narray own device listed={probes}\nbits own:{rest}\n")
    changes = json.loads(within(work, 40, "diff", "--format=json", status=1))["changes"]
    assert [(each["change"], each["line"], each.get("tests")) for each in changes] == [
        ("missed", 70, [{"name": "low", "still_runs": False}]),
        ("gained", probes // 4, None),
    ]
