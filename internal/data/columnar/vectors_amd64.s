#include "textflag.h"

// AVX2 has no unsigned comparison, so x-first <= extent is found as min(x-first, extent) == x-first.
// Y0 holds first in every lane, and Y1 holds extent. The lanes of x become all ones where the test holds.
#define IN_RANGE(SUB, MIN, EQUAL, x) \
	SUB   Y0, x, x  \
	MIN   Y1, x, Y7 \
	EQUAL Y7, x, x

// func keepBytes(mask []uint64, data *byte, first, extent, flip uint32)
TEXT ·keepBytes(SB), NOSPLIT, $0-44
	MOVQ         mask_base+0(FP), DI
	MOVQ         mask_len+8(FP), CX
	MOVQ         data+24(FP), SI
	MOVL         first+32(FP), AX
	MOVL         extent+36(FP), BX
	MOVL         flip+40(FP), DX
	VMOVD        AX, X0
	VMOVD        BX, X1
	VPBROADCASTB X0, Y0
	VPBROADCASTB X1, Y1
	SHLQ         $1, CX              // 32 numbers a turn

loop:
	VMOVDQU   (SI), Y2
	IN_RANGE(VPSUBB, VPMINUB, VPCMPEQB, Y2)
	VPMOVMSKB Y2, AX
	XORL      DX, AX
	ANDL      AX, (DI)
	ADDQ      $32, SI
	ADDQ      $4, DI
	DECQ      CX
	JNZ       loop
	VZEROUPPER
	RET

// func keepPairs(mask []uint64, data *byte, first, extent, flip uint32)
TEXT ·keepPairs(SB), NOSPLIT, $0-44
	MOVQ         mask_base+0(FP), DI
	MOVQ         mask_len+8(FP), CX
	MOVQ         data+24(FP), SI
	MOVL         first+32(FP), AX
	MOVL         extent+36(FP), BX
	MOVL         flip+40(FP), DX
	VMOVD        AX, X0
	VMOVD        BX, X1
	VPBROADCASTW X0, Y0
	VPBROADCASTW X1, Y1
	SHLQ         $1, CX              // 32 numbers a turn

loop:
	VMOVDQU   (SI), Y2
	VMOVDQU   32(SI), Y3
	IN_RANGE(VPSUBW, VPMINUW, VPCMPEQW, Y2)
	IN_RANGE(VPSUBW, VPMINUW, VPCMPEQW, Y3)
	VPACKSSWB Y3, Y2, Y2
	VPERMQ    $0xd8, Y2, Y2 // Packing interleaves the halves of its inputs, and this puts them back in order.
	VPMOVMSKB Y2, AX
	XORL      DX, AX
	ANDL      AX, (DI)
	ADDQ      $64, SI
	ADDQ      $4, DI
	DECQ      CX
	JNZ       loop
	VZEROUPPER
	RET

// WIDEN spreads four numbers of R8 bytes each into the lanes of y, whose lower half is x, and moves SI past them. Y3 holds the shuffle.
#define WIDEN(x, y) \
	VMOVDQU     (SI), x              \
	VINSERTI128 $1, (SI)(R8*2), y, y \
	VPSHUFB     Y3, y, y             \
	LEAQ        (SI)(R8*4), SI

// func keepWide(mask []uint64, data *byte, first, extent uint64, flip uint32, width int, widening *shuffle)
TEXT ·keepWide(SB), NOSPLIT, $0-72
	MOVQ           mask_base+0(FP), DI
	MOVQ           mask_len+8(FP), CX
	MOVQ           data+24(FP), SI
	MOVQ           first+32(FP), AX
	MOVQ           extent+40(FP), BX
	MOVL           flip+48(FP), DX
	MOVQ           width+56(FP), R8
	MOVQ           widening+64(FP), R9
	BTCQ           $63, AX             // With the top bits flipped, a signed comparison does for an unsigned one.
	BTCQ           $63, BX
	NOTL           DX                  // It finds the numbers outside the range.
	VMOVQ          AX, X0
	VMOVQ          BX, X1
	VPBROADCASTQ   X0, Y0
	VPBROADCASTQ   X1, Y1
	VBROADCASTI128 (R9), Y3
	SHLQ           $3, CX              // 8 numbers a turn

loop:
	WIDEN(X2, Y2)
	WIDEN(X4, Y4)
	VPSUBQ    Y0, Y2, Y2
	VPSUBQ    Y0, Y4, Y4
	VPCMPGTQ  Y1, Y2, Y2
	VPCMPGTQ  Y1, Y4, Y4
	VMOVMSKPD Y2, AX
	VMOVMSKPD Y4, BX
	SHLL      $4, BX
	ORL       BX, AX
	XORL      DX, AX
	ANDB      AX, (DI)
	INCQ      DI
	DECQ      CX
	JNZ       loop
	VZEROUPPER
	RET

// func keepMembers(mask []uint64, data *byte, set *[32]byte)
TEXT ·keepMembers(SB), NOSPLIT, $0-40
	MOVQ           mask_base+0(FP), DI
	MOVQ           mask_len+8(FP), CX
	MOVQ           data+24(FP), SI
	MOVQ           set+32(FP), R9
	VBROADCASTI128 (R9), Y0                // the bits for 0 to 127
	VBROADCASTI128 16(R9), Y1              // and for 128 to 255
	MOVQ           $0x8040201008040201, AX
	VMOVQ          AX, X2
	VPBROADCASTQ   X2, Y2                  // byte i has bit i%8
	MOVL           $15, AX
	VMOVD          AX, X3
	VPBROADCASTB   X3, Y3
	SHLQ           $1, CX                  // 32 numbers a turn

loop:
	VMOVDQU   (SI), Y4
	VPSRLW    $3, Y4, Y5
	VPAND     Y3, Y5, Y5
	VPSHUFB   Y5, Y0, Y6
	VPSHUFB   Y5, Y1, Y5
	VPBLENDVB Y4, Y5, Y6, Y5 // the byte of the set that each number is in
	VPAND     Y3, Y4, Y4
	VPSHUFB   Y4, Y2, Y4     // its bit in that byte
	VPAND     Y4, Y5, Y5
	VPCMPEQB  Y4, Y5, Y5
	VPMOVMSKB Y5, AX
	ANDL      AX, (DI)
	ADDQ      $32, SI
	ADDQ      $4, DI
	DECQ      CX
	JNZ       loop
	VZEROUPPER
	RET

// func decodeWide(into []uint64, data *byte, base uint64, width int, widening *shuffle)
TEXT ·decodeWide(SB), NOSPLIT, $0-56
	MOVQ           into_base+0(FP), DI
	MOVQ           into_len+8(FP), CX
	MOVQ           data+24(FP), SI
	MOVQ           base+32(FP), AX
	MOVQ           width+40(FP), R8
	MOVQ           widening+48(FP), R9
	VMOVQ          AX, X0
	VPBROADCASTQ   X0, Y0
	VBROADCASTI128 (R9), Y3

loop:
	WIDEN(X2, Y2)
	VPADDQ  Y0, Y2, Y2
	VMOVDQU Y2, (DI)
	ADDQ    $32, DI
	SUBQ    $4, CX
	JNZ     loop
	VZEROUPPER
	RET
