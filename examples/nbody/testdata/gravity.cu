#define TILE 256
#define SOFTENING 0.05f

extern "C" __global__ void gravity(const float *__restrict__ body_rows, float *__restrict__ field_rows, int n) {
  const float4 *bodies = (const float4 *)body_rows;
  float4 *field = (float4 *)field_rows;
  __shared__ float4 tile[TILE];
  const float4 none = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 self = i < n ? bodies[i] : none;
  float ax = 0.0f, ay = 0.0f, az = 0.0f, potential = 0.0f;

  for (int first = 0; first < n; first += TILE) {
    int mine = first + threadIdx.x;
    tile[threadIdx.x] = mine < n ? bodies[mine] : none;
    __syncthreads();
    for (int j = 0; j < TILE; j++) {
      float4 other = tile[j];
      float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
      float inverse = rsqrtf(SOFTENING * SOFTENING + dx * dx + dy * dy + dz * dz);
      float depth = other.w * inverse;
      float pull = depth * inverse * inverse;
      ax += pull * dx;
      ay += pull * dy;
      az += pull * dz;
      potential -= depth;
    }
    __syncthreads();
  }

  if (i < n) field[i] = make_float4(ax, ay, az, potential + self.w * (1.0f / SOFTENING));
}
