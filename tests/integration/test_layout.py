"""The tree stays small enough to find one's way in."""

from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[2]
PRODUCT = [
    "analysis",
    "cli",
    "collector",
    "common",
    "device",
    "instrument",
    "model",
    "redirect",
    "report",
    "store",
]


def test_no_folder_of_the_product_holds_over_twenty_source_files():
    files = [path for top in PRODUCT for path in (ROOT / top).rglob("*.*") if path.name != "CMakeLists.txt"]
    counts = Counter(path.parent.relative_to(ROOT) for path in files)
    assert len(counts) > len(PRODUCT)
    assert {folder: count for folder, count in counts.items() if count > 20} == {}
