// What kernels may say, in CUDA C.
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;
typedef u8 b8;

#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads)
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL __shared__
#define GROUP_ID blockIdx.x
#define LOCAL_ID threadIdx.x
#define BARRIER() __syncthreads()
// Keeps the assembler from putting a load off until its first use, which would pay memory's latency twice.
#define LOADS_ISSUED() __syncwarp()
