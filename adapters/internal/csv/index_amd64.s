#include "textflag.h"

// SPREAD fills a vector with the byte in AX.
#define SPREAD(half, whole) \
	VMOVD        AX, half \
	VPBROADCASTB half, whole

// MATCH gives a bit for each of 32 bytes that is a stop, and for each that is a break.
#define MATCH(offset, stops, breaks) \
	VMOVDQU   offset(SI), Y3 \
	VPCMPEQB  Y1, Y3, Y4     \
	VPCMPEQB  Y2, Y3, Y5     \
	VPCMPEQB  Y0, Y3, Y3     \
	VPOR      Y4, Y5, Y4     \
	VPOR      Y4, Y3, Y3     \
	VPMOVMSKB Y3, stops      \
	VPMOVMSKB Y4, breaks

// PUT writes the place of a mask's lowest bit, and clears it. Places are written
// in groups, whether or not there are as many, to spare an unpredictable branch.
#define PUT(mask, offset) \
	TZCNTQ mask, DX  \
	BLSRQ  mask, mask \
	ADDL   R9, DX    \
	MOVL   DX, offset(R10)

// func findStopsAVX2(stops, breaks []int32, text []byte, base int32, delimiter byte) (n, m int)
TEXT ·findStopsAVX2(SB), NOSPLIT, $0-96
	MOVQ    stops_base+0(FP), DI
	MOVQ    breaks_base+24(FP), R8
	MOVQ    text_base+48(FP), SI
	MOVQ    text_len+56(FP), CX
	MOVL    base+72(FP), R9
	MOVBLZX delimiter+76(FP), AX
	SPREAD(X0, Y0)
	MOVL    $0x0A, AX
	SPREAD(X1, Y1)
	MOVL    $0x22, AX
	SPREAD(X2, Y2)
	JMP     test

loop:
	MATCH(0, AX, BX)
	MATCH(32, R11, R12)
	SHLQ    $32, R11
	SHLQ    $32, R12
	ORQ     R11, AX
	ORQ     R12, BX
	POPCNTQ AX, R11
	POPCNTQ BX, R12
	MOVQ    DI, R10
	LEAQ    (DI)(R11*4), DI

stops:
	PUT(AX, 0)
	PUT(AX, 4)
	PUT(AX, 8)
	PUT(AX, 12)
	PUT(AX, 16)
	PUT(AX, 20)
	PUT(AX, 24)
	PUT(AX, 28)
	ADDQ  $32, R10
	TESTQ AX, AX
	JNZ   stops
	MOVQ  R8, R10
	LEAQ  (R8)(R12*4), R8

breaks:
	PUT(BX, 0)
	PUT(BX, 4)
	ADDQ  $8, R10
	TESTQ BX, BX
	JNZ   breaks
	ADDQ  $64, SI
	ADDL  $64, R9

test:
	SUBQ $64, CX
	JGE  loop
	VZEROUPPER
	SUBQ stops_base+0(FP), DI
	SUBQ breaks_base+24(FP), R8
	SHRQ $2, DI
	SHRQ $2, R8
	MOVQ DI, n+80(FP)
	MOVQ R8, m+88(FP)
	RET
