//go:build !race && !purego

#include "textflag.h"

// LOOP computes DI = SI OP DX for CX bytes. The prefetches run a block ahead: a block's instructions take
// turns, so without them memory would be idle while all but the first are at work.
#define LOOP(OP) \
	XORQ AX, AX                   \
again:                            \
	PREFETCHT0 4096(SI)(AX*1)     \
	PREFETCHT0 4096(DX)(AX*1)     \
	PREFETCHT0 4096(DI)(AX*1)     \
	VMOVUPS    (SI)(AX*1), Y0     \
	VMOVUPS    32(SI)(AX*1), Y1   \
	OP         (DX)(AX*1), Y0, Y0 \
	OP         32(DX)(AX*1), Y1, Y1 \
	VMOVUPS    Y0, (DI)(AX*1)     \
	VMOVUPS    Y1, 32(DI)(AX*1)   \
	ADDQ       $64, AX            \
	CMPQ       AX, CX             \
	JLT        again              \
	VZEROUPPER                    \
	RET

#define BINARY(NAME, OP) \
TEXT NAME(SB), NOSPLIT, $0-72 \
	MOVQ dst_base+0(FP), DI   \
	MOVQ dst_len+8(FP), CX    \
	MOVQ a_base+24(FP), SI    \
	MOVQ b_base+48(FP), DX    \
	LOOP(OP)

BINARY(·addFloat32, VADDPS)
BINARY(·subFloat32, VSUBPS)
BINARY(·mulFloat32, VMULPS)
BINARY(·divFloat32, VDIVPS)
BINARY(·addFloat64, VADDPD)
BINARY(·subFloat64, VSUBPD)
BINARY(·mulFloat64, VMULPD)
BINARY(·divFloat64, VDIVPD)

#define FROM_FLOAT16(AT, Y) VCVTPH2PS AT, Y
#define FROM_BFLOAT16(AT, Y) VPMOVZXWD AT, Y; VPSLLD $16, Y, Y

#define WIDEN(NAME, FROM) \
TEXT NAME(SB), NOSPLIT, $0-48 \
	MOVQ dst_base+0(FP), DI   \
	MOVQ dst_len+8(FP), CX    \
	MOVQ a_base+24(FP), SI    \
again:                        \
	PREFETCHT0 2048(SI)       \
	FROM((SI), Y0)            \
	FROM(16(SI), Y1)          \
	VMOVUPS    Y0, (DI)       \
	VMOVUPS    Y1, 32(DI)     \
	ADDQ       $32, SI        \
	ADDQ       $64, DI        \
	SUBQ       $64, CX        \
	JGT        again          \
	VZEROUPPER                \
	RET

WIDEN(·widenFloat16, FROM_FLOAT16)
WIDEN(·widenBFloat16, FROM_BFLOAT16)
