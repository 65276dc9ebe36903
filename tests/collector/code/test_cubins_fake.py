"""Finding a module's arrays among many cubins whose kernels share a name, with the fake driver."""

import pytest
from collector_tools import build_once, problems, vectors
from fake_tools import needs_fake, play, with_fake

pytestmark = needs_fake

COUNT = 100
# The collector takes any symbol with that in its name for an array of CUCOV_HIT.
SHARED = "__device__ unsigned cucov_hand_v1_shared[20];\n"
UNIQUE = "__device__ unsigned cucov_hand_v1_NNN[20];\n"
TWIN = "__device__ unsigned cucov_hand_v1_twin[20], plain_NNN;\n"
KERNEL = "__global__ void kernel() {}\n"


def build(work):
    for name, arrays in [("shared", SHARED), ("unique", UNIQUE), ("both", SHARED + UNIQUE), ("twin", TWIN)]:
        work.run("nvcc", "-arch=sm_90", "-cubin", work.write(f"{name}.cu", arrays + KERNEL))
    for i in range(COUNT):
        for name, copy in [("unique", f"{i}"), ("twin", f"twin{i}")]:
            work.write(
                f"{copy}.cubin", (work.path / f"{name}.cubin").read_bytes().replace(b"NNN", b"%03d" % i)
            )


@pytest.fixture
def work(work, tmp_path_factory):
    return with_fake(work, build_once(tmp_path_factory, "cubins", build))


LOADS = [f"load {i}.cubin" for i in range(COUNT)]
LAUNCHES = [f"module {i}; launch {i}" for i in range(COUNT)]
ORDERS = {
    "each as it loads": [step for pair in zip(LOADS, LAUNCHES) for step in pair],
    "all loaded first": LOADS + LAUNCHES,
    "in reverse": LOADS + LAUNCHES[::-1],
    "scattered": LOADS + [LAUNCHES[37 * i % COUNT] for i in range(COUNT)],
}


@pytest.mark.parametrize("order", ORDERS)
def test_a_module_costs_a_few_lookups_however_many_share_its_kernels_name(work, order):
    lookups = play(work, "; ".join(["init; context 0", *ORDERS[order], "print_lookups"]))
    assert (sorted(vectors(work)), problems(work)) == ([[i] for i in range(COUNT)], set())
    assert int(lookups) <= 3 * COUNT


def test_so_does_one_whose_arrays_others_have_too(work):
    loads = ["load shared.cubin", "load both.cubin", *(f"load twin{i}.cubin" for i in range(COUNT))]
    lookups = play(work, "; ".join(["init; context 0", *loads, "module 0; launch 1; print_lookups"]))
    assert (int(lookups), vectors(work)) == (3, [[1]])


def test_a_cubin_with_only_some_of_a_modules_arrays_does_not_end_the_search(work):
    lookups = play(work, "init; context 0; load shared.cubin; load both.cubin; launch 1; print_lookups")
    assert (int(lookups), vectors(work)) == (2, [[1]])
