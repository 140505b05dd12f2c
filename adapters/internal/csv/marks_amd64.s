#include "textflag.h"

// SPREAD fills a vector with the byte in AX.
#define SPREAD(half, whole) \
	VMOVD        AX, half \
	VPBROADCASTB half, whole

// MATCH writes the marks of 32 bytes, which are one half of each word.
#define MATCH(offset, half) \
	VMOVDQU   offset(SI), Y4    \
	VPCMPEQB  Y0, Y4, Y5        \
	VPCMPEQB  Y1, Y4, Y6        \
	VPCMPEQB  Y2, Y4, Y7        \
	VPCMPEQB  Y3, Y4, Y4        \
	VPOR      Y5, Y6, Y5        \
	VPMOVMSKB Y5, AX            \
	VPMOVMSKB Y6, BX            \
	VPMOVMSKB Y7, DX            \
	VPMOVMSKB Y4, R8            \
	MOVL      AX, half(DI)      \
	MOVL      BX, (8+half)(DI)  \
	MOVL      DX, (16+half)(DI) \
	MOVL      R8, (24+half)(DI)

// func findMarksAVX2(found []marks, text []byte, delimiter byte)
TEXT ·findMarksAVX2(SB), NOSPLIT, $0-49
	MOVQ    found_base+0(FP), DI
	MOVQ    found_len+8(FP), CX
	MOVQ    text_base+24(FP), SI
	MOVBLZX delimiter+48(FP), AX
	SPREAD(X0, Y0)
	MOVL    $0x0A, AX
	SPREAD(X1, Y1)
	MOVL    $0x22, AX
	SPREAD(X2, Y2)
	MOVL    $0x0D, AX
	SPREAD(X3, Y3)
	JMP     test

loop:
	MATCH(0, 0)
	MATCH(32, 4)
	ADDQ $64, SI
	ADDQ $32, DI

test:
	SUBQ $1, CX
	JGE  loop
	VZEROUPPER
	RET

// PUT writes the place of a mask's lowest bit, and clears it. Places are written
// in groups, whether or not there are as many, to spare an unpredictable branch.
#define PUT(mask, offset) \
	TZCNTQ mask, DX  \
	BLSRQ  mask, mask \
	ADDL   R9, DX    \
	MOVL   DX, offset(R10)

// func listMarksBMI(stops, breaks []int32, found []marks, base int32) (n, m int)
TEXT ·listMarksBMI(SB), NOSPLIT, $0-96
	MOVQ stops_base+0(FP), DI
	MOVQ breaks_base+24(FP), R8
	MOVQ found_base+48(FP), SI
	MOVQ found_len+56(FP), CX
	MOVL base+72(FP), R9
	JMP  test

loop:
	MOVQ    0(SI), AX
	MOVQ    8(SI), BX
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
	ADDQ  $32, SI
	ADDL  $64, R9

test:
	SUBQ $1, CX
	JGE  loop
	SUBQ stops_base+0(FP), DI
	SUBQ breaks_base+24(FP), R8
	SHRQ $2, DI
	SHRQ $2, R8
	MOVQ DI, n+80(FP)
	MOVQ R8, m+88(FP)
	RET
