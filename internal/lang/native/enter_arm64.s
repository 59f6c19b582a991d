//go:build linux || darwin

#include "textflag.h"

// func Enter(address uintptr, arg0, arg1 unsafe.Pointer)
TEXT ·Enter(SB), NOSPLIT|NOFRAME, $0-24
	MOVD address+0(FP), R2
	MOVD arg0+8(FP), R0
	MOVD arg1+16(FP), R1
	JMP  (R2)
