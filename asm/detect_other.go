//go:build !amd64 || purego

package asm

const hasAVX2 = false

// The vector routines are named in dead branches, so the names must exist.
var (
	gapAVX2           = gapPlain
	gapRowsAVX2       = gapRowsPlain
	fillAVX2          = fillPlain
	firstFitAVX2      = firstFitPlain
	addAVX2           = addPlain
	boundsAVX2        = boundsPlain
	costAVX2          = costPlain
	advanceAVX2       = advancePlain
	finishAVX2        = finishPlain
	finishLiteralAVX2 = finishPlain
	cheapestAVX2      = cheapestPlain
	earliestAVX2      = earliestPlain
	extendAVX2        = extendPlain
	erlangSumsAVX2    = erlangSumsPlain
)
