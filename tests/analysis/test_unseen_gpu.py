"""The report names the kernels that ran without probes. It needs only an installed tree."""

import pytest
from report_tools import as_json, commit


@pytest.mark.gpu
def test_kernels_of_plain_and_excluded_code_are_named_on_a_gpu(work):
    work.write("plain.cu", "__global__ void plain() {}\nvoid launch_plain() { plain<<<1, 1>>>(); }\n")
    work.write("excluded.cuh", "__global__ void excluded(int *p) { *p = 2; }\n")
    work.write(
        "main.cu",
        """#include "excluded.cuh"
        __global__ void probed(int *p) { *p = 1; }
        void launch_plain();
        int main() {
          int *p;
          cudaMalloc(&p, 4);
          probed<<<1, 1>>>(p);
          excluded<<<1, 1>>>(p);
          launch_plain();
          return cudaDeviceSynchronize();
        }""",
    )
    commit(work)
    work.run("nvcc", "-arch=native", "-c", "plain.cu")
    work.cucov("--exclude=excluded.cuh", "nvcc", "-arch=native", "main.cu", "plain.o", "-o", "app")
    work.cucov("run", "--", "./app")
    report = as_json(work, "report", "--fail-under", "100")
    assert report["kernels_without_probes"] == ["excluded(int*)", "plain()"]
    assert report["unseen_files"] == ["plain.cu"]
