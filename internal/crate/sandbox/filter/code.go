package filter

import (
	"math"
	"slices"

	"golang.org/x/net/bpf"
)

// code is a piece of program that returns a verdict on every path, so pieces
// nest with no labels and nothing ever needs to be reloaded.
type code []bpf.Instruction

func ret(verdict action) code { return code{bpf.RetConstant{Val: uint32(verdict)}} }

// branch tests the accumulator.
func branch(test bpf.JumpTest, value uint32, then, otherwise code) code {
	if len(then) <= math.MaxUint8 {
		return slices.Concat(code{bpf.JumpIf{Cond: test, Val: value, SkipFalse: uint8(len(then))}}, then, otherwise)
	}
	return slices.Concat(code{bpf.JumpIf{Cond: test, Val: value, SkipTrue: 1}, bpf.Jump{Skip: uint32(len(then))}}, then, otherwise)
}

// arg loads the low half of an argument, which is all that the kernel reads of an int.
func arg(n uint32) code { return code{bpf.LoadAbsolute{Off: argsOffset + 8*n, Size: 4}} }

func upperHalf(n uint32) code { return code{bpf.LoadAbsolute{Off: argsOffset + 8*n + 4, Size: 4}} }

func masked(load code, mask uint32) code {
	return slices.Concat(load, code{bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: mask}})
}

// A when is one arm of pick.
type when struct {
	value uint32
	then  code
}

// pick runs the arm whose value was loaded.
func pick(load, otherwise code, arms ...when) code {
	for _, arm := range slices.Backward(arms) {
		otherwise = branch(bpf.JumpEqual, arm.value, arm.then, otherwise)
	}
	return slices.Concat(load, otherwise)
}

// oneOf runs then if one of values was loaded.
func oneOf(load code, values []uint32, then, otherwise code) code {
	arms := make([]when, len(values))
	for i, v := range values {
		arms[i] = when{v, then}
	}
	return pick(load, otherwise, arms...)
}

// anyBit runs then if one of bits is set in what was loaded.
func anyBit(load code, bits uint32, then, otherwise code) code {
	return slices.Concat(load, branch(bpf.JumpBitsSet, bits, then, otherwise))
}
