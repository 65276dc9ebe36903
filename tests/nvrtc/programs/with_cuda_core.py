# launches: none three
import ctypes

from cuda.core import Device, LaunchConfig, Program, ProgramOptions, launch

SOURCE = """
template <class T> __global__ void count(T n) {  //@ none three
  for (T i = 0; i < n; i++)                      //@ none:F three:TF
    printf("%d\\n", int(i));                     //@ three
}
"""

device = Device()
device.set_current()
stream = device.create_stream()
options = ProgramOptions(std="c++17", arch=f"sm_{device.arch}")
for target, n in ("cubin", 0), ("ptx", 3):
    code = Program(SOURCE, code_type="c++", options=options).compile(target, name_expressions=["count<int>"])
    launch(stream, LaunchConfig(grid=1, block=1), code.get_kernel("count<int>"), ctypes.c_int(n))
    stream.sync()
