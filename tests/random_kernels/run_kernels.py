"""Runs random kernels through libcuda.so.1, a real one or ours, and prints a line for each.

    python3 run_kernels.py FIRST COUNT

A line has the kernel's number, a checksum of its text and one of the memory that it left.
With --ptx it prints their module instead.
"""

import argparse
import ctypes
import random
import sys
import zlib
from ctypes import addressof, byref, c_size_t, c_uint32, c_uint64, c_void_p

import kernels
from body import COUNTERS, INPUT_WORDS, OWN_WORDS

KERNELS_IN_A_MODULE = 200
CU_JIT_OPTIMIZATION_LEVEL = 7


class Gpu:
    def __init__(self) -> None:
        self.library = ctypes.CDLL("libcuda.so.1")
        context = c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.library, name)(*arguments):
            sys.exit(f"{name} failed with {status}")

    def upload(self, data: bytes) -> c_uint64:
        address = c_uint64()
        self.call("cuMemAlloc_v2", byref(address), c_size_t(len(data)))
        self.call("cuMemcpyHtoD_v2", address, data, c_size_t(len(data)))
        return address

    def load(self, text: str, optimisation: int) -> c_void_p:
        module = c_void_p()
        option, value = c_uint32(CU_JIT_OPTIMIZATION_LEVEL), c_uint64(optimisation)
        self.call(
            "cuModuleLoadDataEx", byref(module), text.encode(), 1, byref(option), byref(value)
        )
        return module

    def result(self, module: c_void_p, kernel: kernels.Kernel, inputs: c_uint64) -> int:
        function = c_void_p()
        self.call("cuModuleGetFunction", byref(function), module, kernel.name.encode())
        size = 4 * (COUNTERS + OWN_WORDS * kernel.threads)
        counters = self.upload(random.Random(0).randbytes(size))
        output = c_uint64(counters.value + 4 * COUNTERS)
        values = [inputs, output, counters, *map(c_uint32, kernel.scalars)]
        arguments = (c_void_p * len(values))(*map(addressof, values))
        shape = (kernel.blocks, 1, 1, *kernel.block)
        self.call("cuLaunchKernel", function, *shape, 0, None, arguments, None)
        memory = ctypes.create_string_buffer(size)
        self.call("cuMemcpyDtoH_v2", memory, counters, c_size_t(size))
        self.call("cuMemFree_v2", counters)
        return zlib.crc32(memory.raw)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--ptx", action="store_true")
    parser.add_argument("--optimise", type=int, default=4, help="the driver's level, from 0 to 4")
    options = parser.parse_args()
    numbers = range(options.first, options.first + options.count)
    if options.ptx:
        print(kernels.module([kernels.kernel(number) for number in numbers]))
        return

    gpu = Gpu()
    inputs = gpu.upload(random.Random(1).randbytes(4 * INPUT_WORDS))
    for start in range(0, len(numbers), KERNELS_IN_A_MODULE):
        batch = {n: kernels.kernel(n) for n in numbers[start : start + KERNELS_IN_A_MODULE]}
        module = gpu.load(kernels.module([*batch.values()]), options.optimise)
        for number, kernel in batch.items():
            text, result = zlib.crc32(repr(kernel).encode()), gpu.result(module, kernel, inputs)
            print(f"{number} {text:08x} {result:08x}", flush=True)
        gpu.call("cuModuleUnload", module)
    gpu.call("cuMemFree_v2", inputs)


if __name__ == "__main__":
    main()
