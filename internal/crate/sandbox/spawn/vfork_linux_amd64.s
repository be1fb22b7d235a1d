#include "textflag.h"

// func vfork() int
TEXT ·vfork(SB), NOSPLIT|NOFRAME, $0-8
	// The child runs first on this same stack and overwrites the return
	// address, so the parent keeps it in a register.
	POPQ  DX
	MOVQ  $58, AX // SYS_vfork
	SYSCALL
	PUSHQ DX
	MOVQ  AX, ret+0(FP)
	RET
