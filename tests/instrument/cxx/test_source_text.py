"""Line ends, encodings and exclusion comments decide which line a probe belongs to, and whether it counts."""

from expectations import measured, read_expectations

SOURCE = b"""\
__host__ __device__ int f(int x) {\t//~ H d
\tconst char *name = "caf\xc3\xa9 {";  // na\xefve \xff } //~ H d
\tif (x > 1) \\
\t\tx++;  //~ h d
\tif (x > 2) x++;  // LCOV_EXCL_LINE
\tif (x > 3) x++;  // GCOVR_EXCL_LINE
\tif (x > 4 && x < 9) x++;  // LCOV_EXCL_BR_LINE //~ H d
\t// GCOVR_EXCL_BR_START
\tx += x > 5 || x < 0 ? 1 : 0;  //~ H d
\t// GCOVR_EXCL_BR_STOP
\f
\t// GCOVR_EXCL_START
\twhile (x > 6) x--;
\t// GCOVR_EXCL_STOP
\treturn x && *name ? 0 : 1;  //~ H [+-] {+-+-} d [--] {----}
}
// LCOV_EXCL_START
__device__ int excluded(int x) { return x ? 1 : 0; }
int main(int count, char **) { return f(count); }
// LCOV_EXCL_STOP
int last(int x) { return x; }  //~ h"""


def test_a_file_with_a_byte_order_mark_crlf_and_latin_1_is_exact_and_its_exclusions_hold(work):
    source = work.write("odd.cu", b"\xef\xbb\xbf" + SOURCE.replace(b"\n", b"\r\n"))
    expected = {}
    read_expectations(source, expected)
    # A line that ends in a backslash has no room for a comment.
    expected["line", "host", "odd.cu", 3] = ["covered"]
    expected["branch", "host", "odd.cu", 3] = ["missed", "covered"]
    expected["line", "device", "odd.cu", 3] = ["missed"]
    expected["branch", "device", "odd.cu", 3] = ["missed", "missed"]

    built = work.cucov("--level=condition", "--root=.", "nvcc", "odd.cu", "-o", "program")
    assert "cucov" not in built.stderr
    work.collect("./program", env={"CUDA_VISIBLE_DEVICES": ""})

    found = measured(work)
    assert found.keys() == expected.keys()
    assert all(found[key] == expected[key] for key in expected if key[1] == "host")
    assert work.sql("SELECT DISTINCT function FROM function_coverage ORDER BY line") == [("f",), ("last",)]
