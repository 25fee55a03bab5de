// Transposes a square matrix through shared memory. docs/tutorial.md finds its two faults: it has a
// race unless BARRIER is defined, and bank conflicts unless PAD is 1.

#ifndef PAD
#define PAD 0
#endif

extern "C" __global__ void transpose(const float *in, float *out, int n) {
  __shared__ float tile[32][32 + PAD];
  int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[(blockIdx.y * 32 + y) * n + blockIdx.x * 32 + x];
#ifdef BARRIER
  __syncthreads();
#endif
  out[(blockIdx.x * 32 + y) * n + blockIdx.y * 32 + x] = tile[x][y];
}
