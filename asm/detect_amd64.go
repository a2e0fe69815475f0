//go:build !purego

package asm

import "github.com/klauspost/cpuid/v2"

var (
	hasAVX2 = cpuid.CPU.Supports(cpuid.AVX2, cpuid.BMI1)
	// No routine uses VBMI2. It tells the later processors from the first with AVX-512, which lower their clocks to run it.
	hasAVX512 = hasAVX2 && cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512CD, cpuid.AVX512DQ, cpuid.AVX512VL, cpuid.AVX512VBMI2)
)
