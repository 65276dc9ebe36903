"""NVRTC and the driver through ctypes, for the tests' small projects."""

import ctypes
import json
import os
from ctypes import byref, c_char_p, c_size_t, c_void_p

nvrtc = ctypes.CDLL(os.environ["NVRTC"])


def strings(texts):
    return (c_char_p * len(texts))(*[text.encode() for text in texts])


class Program:
    def __init__(self, source, *options, name="program.cu", headers=None, expressions=()):
        headers = headers or {}
        self.handle = c_void_p()
        contents, names = strings(list(headers.values())), strings(list(headers))
        nvrtc.nvrtcCreateProgram(
            byref(self.handle), source.encode(), name.encode(), len(headers), contents, names
        )
        for expression in expressions:
            nvrtc.nvrtcAddNameExpression(self.handle, expression.encode())
        self.expressions = expressions
        options = options or ["-arch=sm_90"]
        self.status = nvrtc.nvrtcCompileProgram(self.handle, len(options), strings(options))

    def get(self, output):
        size = c_size_t()
        getattr(nvrtc, f"nvrtcGet{output}Size")(self.handle, byref(size))
        contents = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{output}")(self.handle, contents)
        return contents.raw

    def lowered(self, expression):
        name = c_char_p()
        return nvrtc.nvrtcGetLoweredName(self.handle, expression.encode(), byref(name)) or name.value.decode()

    def show(self):
        """Prints one line of JSON."""
        code = self.get("CUBIN") + self.get("PTX")
        names = [self.lowered(expression) for expression in self.expressions]
        facts = {
            "status": self.status,
            "log": self.get("ProgramLog").decode(),
            "names": names,
            "has_names": all(isinstance(name, str) and name.encode() in code for name in names),
            "probed": [output for output in ("PTX", "CUBIN") if b"cucov_unit" in self.get(output)],
        }
        print(json.dumps(facts))


def check(status):
    assert status == 0, status


class Gpu:
    def __init__(self):
        self.cuda = ctypes.CDLL("libcuda.so.1")
        context, major, minor = c_void_p(), ctypes.c_int(), ctypes.c_int()
        check(self.cuda.cuInit(0))
        check(self.cuda.cuDevicePrimaryCtxRetain(byref(context), 0))
        check(self.cuda.cuCtxSetCurrent(context))
        check(self.cuda.cuDeviceComputeCapability(byref(major), byref(minor), 0))
        self.arch = f"sm_{major.value}{minor.value}"
        self.out = c_void_p()
        check(self.cuda.cuMemAlloc_v2(byref(self.out), c_size_t(4096)))

    def load(self, *programs, libraries=()):
        images = [program.get("CUBIN") or program.get("PTX") for program in programs]
        module, link, image = c_void_p(), c_void_p(), c_void_p()
        if libraries:
            check(self.cuda.cuLinkCreate_v2(0, None, None, byref(link)))
            for part in images:
                kind = int(not part.startswith(b"\x7fELF"))
                check(
                    self.cuda.cuLinkAddData_v2(link, kind, part, c_size_t(len(part)), b"part", 0, None, None)
                )
            for path in libraries:
                check(self.cuda.cuLinkAddFile_v2(link, 4, path.encode(), 0, None, None))
            check(self.cuda.cuLinkComplete(link, byref(image), byref(c_size_t())))
        check(self.cuda.cuModuleLoadData(byref(module), image or images[0]))
        return module

    def sum_after(self, module, name, threads, number):
        """Launches a kernel(int, int *) on 1024 zeros."""
        kernel, number, results = c_void_p(), ctypes.c_int(number), (ctypes.c_int * 1024)()
        check(self.cuda.cuModuleGetFunction(byref(kernel), module, name.encode()))
        check(self.cuda.cuMemsetD32_v2(self.out, 0, c_size_t(1024)))
        arguments = (c_void_p * 2)(ctypes.addressof(number), ctypes.addressof(self.out))
        check(self.cuda.cuLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, 0, None, arguments, None))
        check(self.cuda.cuMemcpyDtoH_v2(results, self.out, c_size_t(4096)))
        return sum(results)
