__device__ int dev_x[4];
__constant__ int const_x[4];

__global__ void add(int *x, int amount, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] += amount;
}
