// What kernels may say, in OpenCL C 1.2.
typedef char i8;
typedef short i16;
typedef int i32;
typedef long i64;
typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
typedef float f32;
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;
#endif
typedef u8 b8;

#define KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#define FUNCTION static inline
#define GLOBAL __global
#define LOCAL __local
#define GROUP_ID get_group_id(0)
#define LOCAL_ID get_local_id(0)
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#ifdef cl_nv_pragma_unroll
#define LOADS_ISSUED() asm volatile("bar.warp.sync 0xffffffff;" ::: "memory")
#else
#define LOADS_ISSUED()
#endif
