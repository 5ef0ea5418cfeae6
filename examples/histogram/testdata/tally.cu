extern "C" __global__ void tally(const float *__restrict__ samples, int n, float low, float scale,
                                 unsigned int *counts, int bins) {
  extern __shared__ unsigned int own[];
  for (int bin = threadIdx.x; bin < bins; bin += blockDim.x) own[bin] = 0;
  __syncthreads();

  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    float bin = (samples[i] - low) * scale;
    if (bin >= 0.0f && bin < bins) atomicAdd(&own[(int)bin], 1u);
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < bins; bin += blockDim.x) atomicAdd(&counts[bin], own[bin]);
}
