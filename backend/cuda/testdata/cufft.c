// Stands in for cuFFT, and records its calls. With -DCHECKED and NVIDIA's headers, the signatures are checked too.
#include <stdio.h>
#include <string.h>
#ifdef CHECKED
#include <cufft.h>
#else
typedef int cufftResult, cufftHandle, cufftType;
typedef void *cudaStream_t;
typedef void cufftReal, cufftDoubleReal, cufftComplex, cufftDoubleComplex;
#endif

static char calls[1 << 16];
static int handles;
#define RECORD(...) (snprintf(calls + strlen(calls), sizeof calls - strlen(calls), __VA_ARGS__), 0)

// Returns the calls since the last time.
const char *recorded(void) {
  static char last[sizeof calls];
  strcpy(last, calls);
  calls[0] = 0;
  return last;
}

cufftResult cufftCreate(cufftHandle *plan) { return *plan = ++handles, 0; }
cufftResult cufftDestroy(cufftHandle plan) { return RECORD("destroy %d; ", plan); }
cufftResult cufftSetAutoAllocation(cufftHandle plan, int on) { return RECORD("auto %d %d; ", plan, on); }
cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) { return RECORD("stream %d %zu; ", plan, (size_t)stream); }
cufftResult cufftSetWorkArea(cufftHandle plan, void *area) { return RECORD("work %d %zu; ", plan, (size_t)area); }

// It has no room for a length of 13, and needs a work area only for several axes.
cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long *n, long long *inembed, long long istride, long long idist,
                                long long *onembed, long long ostride, long long odist, cufftType type, long long batch, size_t *work) {
  if (n[0] == 13) return 2;
  *work = 100 * (rank - 1);
  (void)RECORD("plan %d %#x %lld of", plan, type, batch);
  for (int i = 0; i < rank; i++) (void)RECORD(" %lld", n[i]);
  if (inembed) (void)RECORD(" in %lld %lld %lld", inembed[rank - 1], istride, idist);
  if (onembed) (void)RECORD(" out %lld %lld %lld", onembed[rank - 1], ostride, odist);
  return RECORD("; ");
}

#define COMPLEX(name, Z) \
  cufftResult cufftExec##name(cufftHandle plan, Z *in, Z *out, int direction) { \
    return RECORD(#name " %d %zu %zu %d; ", plan, (size_t)in, (size_t)out, direction); \
  }
#define REAL(name, In, Out) \
  cufftResult cufftExec##name(cufftHandle plan, In *in, Out *out) { return RECORD(#name " %d %zu %zu; ", plan, (size_t)in, (size_t)out); }
COMPLEX(C2C, cufftComplex)
COMPLEX(Z2Z, cufftDoubleComplex)
REAL(R2C, cufftReal, cufftComplex)
REAL(C2R, cufftComplex, cufftReal)
REAL(D2Z, cufftDoubleReal, cufftDoubleComplex)
REAL(Z2D, cufftDoubleComplex, cufftDoubleReal)
