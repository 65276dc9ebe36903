"""What one compile of a Triton kernel with probes has found."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cucov import lowering
from cucov.marking import Function, Outcomes, Site

IN_COMBINER = "a reduction or scan combines in no fixed order"
IN_SPECIALISED_LOOP = "a loop with warp_specialize has no room for them"
CHANGED_SOURCE = "its source was changed after it was read"

now = threading.local()  # `running`, while this thread compiles with probes, holds the `build`


@dataclass
class Build:
    """One compile with probes."""

    function_of: Callable[[Any], Function | None]
    is_careful: bool  # a thread may end at any statement
    refusal: str | None  # why this place can have no marker
    functions: dict[Function, None] = field(default_factory=dict)
    markers: dict[int, Outcomes] = field(default_factory=dict)
    doubts: dict[str, set[Site]] = field(default_factory=dict)
    entries: dict[str, set[Site]] = field(default_factory=dict)  # each callee's first region, by mangled name
    callee: str = ""  # the last name that was mangled
    is_in_loop: bool = False
    has_while: bool = False
    has_specialised_warps: bool = False

    def __post_init__(self) -> None:
        self.markers[0] = self.entries.setdefault("", set()), set()

    def with_first_marker(self, ptx: str) -> str:
        """That of the kernel's start, which Triton's passes need not see."""
        return re.sub(r"\.entry [^{]*\{", lambda head: f"{head[0]}\n{lowering.marker(0, 1, '1')}", ptx)

    def name_callee(self, name: str) -> str:
        """A function is generated once for each name, and its markers depend on where it is called."""
        suffix = "_unmarked" if self.refusal else "_in_loop" if self.is_in_loop else ""
        self.callee = name + suffix
        return self.callee

    def doubted(self, cause: str) -> set[Site]:
        return self.doubts.setdefault(cause, set())
