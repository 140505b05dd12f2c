#include "textflag.h"

// SPREAD fills a vector with the byte in AX.
#define SPREAD(vector) \
	IMULL  $0x01010101, AX \
	MOVL   AX, vector      \
	PSHUFD $0, vector, vector

// MATCH gives a bit for each of 16 bytes that equals X0, X1 or X2.
#define MATCH(offset, bits) \
	MOVOU    offset(SI), X3 \
	MOVO     X3, X4         \
	MOVO     X3, X5         \
	PCMPEQB  X0, X3         \
	PCMPEQB  X1, X4         \
	PCMPEQB  X2, X5         \
	POR      X4, X3         \
	POR      X5, X3         \
	PMOVMSKB X3, bits

// func findStops(masks []uint64, text []byte, delimiter byte)
TEXT ·findStops(SB), NOSPLIT, $0-49
	MOVQ    masks_base+0(FP), DI
	MOVQ    masks_len+8(FP), CX
	MOVQ    text_base+24(FP), SI
	MOVBLZX delimiter+48(FP), AX
	SPREAD(X0)
	MOVL    $0x0A, AX
	SPREAD(X1)
	MOVL    $0x22, AX
	SPREAD(X2)
	JMP     test

loop:
	MATCH(0, AX)
	MOVW AX, 0(DI)
	MATCH(16, AX)
	MOVW AX, 2(DI)
	MATCH(32, AX)
	MOVW AX, 4(DI)
	MATCH(48, AX)
	MOVW AX, 6(DI)
	ADDQ $64, SI
	ADDQ $8, DI

test:
	SUBQ $1, CX
	JGE  loop
	RET
