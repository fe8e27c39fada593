"""Runs a family of forms on whichever GPU the driver gives, and prints a digest of each's results.

usage: run_forms.py FAMILY [ROUNDS [FOLDER]]

ROUNDS multiplies the trials. FOLDER gets the results themselves, a file for each form.
"""

import ctypes
import hashlib
import sys
from pathlib import Path

from forms import FAMILIES

driver = ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    status = getattr(driver, name)(*arguments)
    if status != 0:
        raise RuntimeError(f"{name} gave {status}")


def run(form, trials):
    inputs = b"".join(form.inputs(trial) for trial in range(trials))
    outputs = ctypes.create_string_buffer(trials * form.output_bytes)
    module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
    buffers = [ctypes.c_void_p(), ctypes.c_void_p()]
    call("cuModuleLoadData", ctypes.byref(module), form.kernel().encode())
    call("cuModuleGetFunction", ctypes.byref(kernel), module, b"form")
    for buffer, size in zip(buffers, (len(inputs) + 1, len(outputs)), strict=True):
        call("cuMemAlloc_v2", ctypes.byref(buffer), ctypes.c_size_t(size))
    call("cuMemcpyHtoD_v2", buffers[0], inputs, ctypes.c_size_t(len(inputs)))
    arguments = (ctypes.c_void_p * 2)(*map(ctypes.addressof, buffers))
    grid, block = (trials, 1, 1), (form.threads, 1, 1)
    call("cuLaunchKernel", kernel, *grid, *block, form.memory_bytes, None, arguments, None)
    call("cuMemcpyDtoH_v2", outputs, buffers[1], ctypes.c_size_t(len(outputs)))
    for buffer in buffers:
        call("cuMemFree_v2", buffer)
    call("cuModuleUnload", module)
    return outputs.raw


def main(family, rounds="1", folder=None):
    context = ctypes.c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    for index, form in enumerate(FAMILIES[family]()):
        try:
            results = run(form, form.trials * int(rounds))
        except RuntimeError as error:
            print(error, form.name)
            continue
        print(hashlib.sha256(results).hexdigest()[:12], form.name)
        if folder:
            Path(folder, f"{family}-{index}").write_bytes(results)


if __name__ == "__main__":
    main(*sys.argv[1:])
