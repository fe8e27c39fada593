"""Products on the tensor cores, of small whole numbers, so that each has one right answer."""

import torch
import triton
import triton.language as tl


@triton.jit
def multiply(a, b, out, depth, SIDE: tl.constexpr, STEP: tl.constexpr):
    lines, steps = tl.arange(0, SIDE), tl.arange(0, STEP)
    sums = tl.zeros((SIDE, SIDE), out.dtype.element_ty)
    for first in range(0, depth, STEP):
        left = tl.load(a + lines[:, None] * depth + first + steps[None, :])
        right = tl.load(b + lines[None, :] * depth + first + steps[:, None])
        sums = tl.dot(left, right, sums, out_dtype=sums.dtype)
    tl.store(out + lines[:, None] * SIDE + lines[None, :], sums)


torch.manual_seed(0)
a, b = torch.randint(-4, 5, (2, 64, 256))
for kind in torch.float16, torch.float32, torch.float8_e4m3fn, torch.int8:
    out = torch.empty(64, 64, dtype=torch.int32 if kind == torch.int8 else torch.float32).cuda()
    multiply[(1,)](a.to(kind).cuda(), b.to(kind).cuda(), out, 256, SIDE=64, STEP=64)
    assert torch.equal(out.cpu().long(), a @ b.T), kind
print("passed")
