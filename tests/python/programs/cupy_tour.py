"""What an introduction to CuPy covers, without NVIDIA's libraries. Each part checks its result."""

import cupy as cp
import numpy as np
from cupyx import jit

host = np.random.default_rng(1).random((40, 50), dtype=np.float32)
x = cp.asarray(host)


def same(ours, theirs):
    assert np.allclose(cp.asnumpy(ours), theirs, rtol=1e-4), (ours, theirs)


same(cp.arange(6).reshape(2, 3).astype("f").sum(axis=1), [3, 12])
same(cp.linalg.norm(cp.array([1, 2, 3])), 14**0.5)
same(cp.exp(x) * 2 + cp.sin(x.T).T, np.exp(host) * 2 + np.sin(host))
same(x.sum(), host.sum())
same(x.argmax(axis=0), host.argmax(axis=0))
same(x[x > 0.5], host[host > 0.5])
same(cp.cumsum(x), host.cumsum())
same(cp.concatenate([x, cp.zeros_like(x)]), np.concatenate([host, 0 * host]))

squared = cp.ElementwiseKernel("T x, T y", "T z", "z = (x - y) * (x - y)", "squared")
same(squared(x, x[0]), (host - host[0]) ** 2)

norm = cp.ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0", "l2_norm")
same(norm(x, axis=1), np.linalg.norm(host, axis=1))

add = cp.RawKernel(
    r"""
    extern "C" __global__ void add(const float* a, const float* b, float* out) {
      int i = blockDim.x * blockIdx.x + threadIdx.x;
      out[i] = a[i] + b[i];
    }""",
    "add",
)
out = cp.empty_like(x)
add((40,), (50,), (x, x, out))
same(out, 2 * host)

module = cp.RawModule(
    code="template <class T> __global__ void halve(T* a) { a[threadIdx.x] /= 2; }",
    name_expressions=["halve<float>"],
)
module.get_function("halve<float>")((1,), (50,), (out,))
same(out[0], host[0])
assert isinstance(module.get_function("halve<float>"), cp.RawKernel)


@cp.fuse()
def fused(a, b):
    return cp.sum((a - b) * a, axis=-1)


same(fused(x, 2 * x), -(host * host).sum(axis=-1))


@jit.rawkernel()
def copy(source, target, size):
    for i in range(jit.grid(1), size, jit.gridsize(1)):
        target[i] = source[i]


copy[4, 64](x.ravel(), out.ravel(), x.size)
same(out, host)

api, textures = cp.cuda.runtime, cp.cuda.texture
channel = textures.ChannelFormatDescriptor(32, 0, 0, 0, api.cudaChannelFormatKindFloat)
array = textures.CUDAarray(channel, *host.shape[::-1], flags=api.cudaArraySurfaceLoadStore)
array.copy_from(x)
resource = textures.ResourceDescriptor(api.cudaResourceTypeArray, cuArr=array)
linear = textures.TextureDescriptor([api.cudaAddressModeClamp] * 2, api.cudaFilterModeLinear)
texture, surface = textures.TextureObject(resource, linear), textures.SurfaceObject(resource)
between = cp.RawKernel(
    """extern "C" __global__ void between(cudaTextureObject_t t, cudaSurfaceObject_t s, float* to) {
      to[0] = tex2D<float>(t, 1.0f, 0.5f);
      to[1] = surf2Dread<float>(s, 8, 1);
    }""",
    "between",
)
between((1,), (1,), (texture, surface, out))
same(out[0, :2], [(host[0, 0] + host[0, 1]) / 2, host[1, 2]])

start, end = cp.cuda.Event(), cp.cuda.Event()
with cp.cuda.Stream(non_blocking=True) as stream:
    start.record()
    tripled = 3 * x
    end.record()
stream.synchronize()
same(tripled, 3 * host)
assert cp.cuda.get_elapsed_time(start, end) >= 0
print("passed")
