//go:build !purego

package asm

import "github.com/klauspost/cpuid/v2"

var hasAVX2 = cpuid.CPU.Supports(cpuid.AVX2, cpuid.BMI1)
