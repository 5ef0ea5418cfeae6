// See plain.cu.
__kernel void add(__global float *out, __global const float *x, __global const float *y) {
  const size_t i = get_global_id(0);
  ((__global float4 *)out)[i] = ((__global const float4 *)x)[i] + ((__global const float4 *)y)[i];
}
