// The plainest kernel that reaches the memory's bandwidth: one vector for each thread.
extern "C" __global__ void add(float *out, const float *x, const float *y) {
  const size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
  const float4 a = ((const float4 *)x)[i], b = ((const float4 *)y)[i];
  ((float4 *)out)[i] = make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
}
