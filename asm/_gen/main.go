// Command _gen writes the AVX2 routines of package asm. Run it with "go generate ./asm".
package main

import "github.com/mmcloughlin/avo/build"

func main() {
	build.ConstraintExpr("amd64,!purego")
	gap()
	gapRows()
	fill()
	firstFit()
	add()
	bounds()
	cost()
	advance()
	finish("finishAVX2", false)
	finish("finishLiteralAVX2", true)
	cheapest()
	earliest()
	extend()
	erlangSums()
	build.Generate()
}
