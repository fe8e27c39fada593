"""What an introduction to Triton covers, but for products. Each part checks its result."""

import torch
import triton
import triton.language as tl


@triton.jit
def add(a, b, out, size, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = at < size
    tl.store(out + at, tl.load(a + at, inside) + tl.load(b + at, inside), inside)


@triton.jit
def softmax(rows, out, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    at = tl.program_id(0) * width + columns
    row = tl.load(rows + at, columns < width, other=-float("inf"))
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + at, powers / tl.sum(powers, axis=0), columns < width)


@triton.jit
def dropout(values, out, size, seed, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    kept = tl.rand(seed, at) > 0.5
    tl.store(out + at, tl.where(kept, 2 * tl.load(values + at, at < size), 0), at < size)


@triton.jit
def normalise(rows, out, sums, WIDTH: tl.constexpr):
    at = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    row = tl.load(rows + at).to(tl.float32)
    centred = row - tl.sum(row) / WIDTH
    tl.store(out + at, centred / tl.sqrt(tl.sum(centred * centred) / WIDTH + 1e-5))
    tl.atomic_add(sums + tl.arange(0, WIDTH), row)


torch.manual_seed(0)
a, b = torch.rand(2, 5000, device="cuda")
out = torch.empty_like(a)
add[(5,)](a, b, out, 5000, BLOCK=1024)
assert torch.equal(out.cpu(), a.cpu() + b.cpu())

rows = torch.randn(20, 781, device="cuda")
result = torch.empty_like(rows)
softmax[(20,)](rows, result, 781, BLOCK=1024)
assert torch.allclose(result.cpu(), rows.cpu().softmax(1))

dropout[(5,)](a, out, 5000, 123, BLOCK=1024)
kept = out.cpu() != 0
assert 2300 < kept.sum() < 2700 and torch.equal(out.cpu()[kept], 2 * a.cpu()[kept])

halves = torch.randn(16, 256).half()
result, sums = torch.empty(16, 256, device="cuda"), torch.zeros(256, device="cuda")
normalise[(16,)](halves.cuda(), result, sums, WIDTH=256)
expected = torch.nn.functional.layer_norm(halves.float(), (256,))
assert torch.allclose(result.cpu(), expected, atol=1e-4)
assert torch.allclose(sums.cpu(), halves.float().sum(0), atol=1e-4)
print("passed")
