//go:build linux || darwin

#include "textflag.h"

// func Enter(address uintptr, arg0, arg1 unsafe.Pointer)
TEXT ·Enter(SB), NOSPLIT|NOFRAME, $0-24
	MOVQ (TLS), R14
	MOVQ address+0(FP), AX
	MOVQ arg0+8(FP), BX
	MOVQ arg1+16(FP), SI
	JMP  AX
