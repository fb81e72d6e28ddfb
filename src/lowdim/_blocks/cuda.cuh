// Comes before every .cu file. Sources include no header, so NVRTC alone can compile them.

typedef long long Index;

#define KERNEL extern "C" __global__ void
#define HELPER __device__ __forceinline__

// Opens a kernel: names this thread's item, and ends the threads that only fill the last block.
#define EACH(item, count)                                            \
    const Index item = (Index)blockIdx.x * blockDim.x + threadIdx.x; \
    if (item >= (count)) return

HELPER Index least(Index a, Index b) { return a < b ? a : b; }

// A map's points and forces are x, y, z and one more number. Unused axes hold zeros.
HELPER float4 offset(float4 a, float4 b) { return make_float4(a.x - b.x, a.y - b.y, a.z - b.z, 0); }

HELPER float squared_length(float4 a) { return a.x * a.x + a.y * a.y + a.z * a.z; }

HELPER float4 plus_scaled(float4 a, float scale, float4 b) {
    return make_float4(a.x + scale * b.x, a.y + scale * b.y, a.z + scale * b.z, a.w + scale * b.w);
}

