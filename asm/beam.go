package asm

// BeamLanes is the number of states in a block.
const BeamLanes = 8

// Terms is the number of products that a dot product of Extend sums side by side.
const Terms = 4

// Extend scores the options of each state in a beam. States come in blocks of BeamLanes. A block of points has a vector
// for each of dims coordinates, one of scores a single vector, and one of out a vector for each option.
//
// forms has dims factors and then a constant for each linear form. The first of them, as many as squares, are squared
// and added to the state's score. Each of the others is an option, and is added to that sum alone.
// dims must be a positive multiple of Terms, and there must be a block, a square and an option.
func (m Mode) Extend(out, scores, points, forms []float32, dims, squares int) {
	blocks, options := len(scores)/BeamLanes, len(forms)/(dims+1)-squares
	if dims%Terms != 0 || min(dims, blocks, squares, options) < 1 {
		panic("asm: Extend has nothing to do, or a partial sum")
	}
	out, points, forms = out[:blocks*options*BeamLanes], points[:blocks*dims*BeamLanes], forms[:(squares+options)*(dims+1)]
	if m.avx2() {
		extendAVX2(out, scores[:blocks*BeamLanes], points, forms, dims, squares)
	} else {
		extendPlain(out, scores[:blocks*BeamLanes], points, forms, dims, squares)
	}
}

// extendPlain converts each product explicitly, which forbids a fused multiply-add.
func extendPlain(out, scores, points, forms []float32, dims, squares int) {
	options := len(forms)/(dims+1) - squares
	for state, score := range scores {
		block, lane := state/BeamLanes, state%BeamLanes
		point := points[block*dims*BeamLanes+lane:]
		for f := range squares + options {
			form := forms[f*(dims+1):][:dims+1]
			a, b, c, d := form[dims], float32(0), float32(0), float32(0)
			for i := 0; i < dims; i += Terms {
				x, k := point[i*BeamLanes:][:3*BeamLanes+1], form[i:][:Terms]
				a, b = a+float32(k[0]*x[0]), b+float32(k[1]*x[BeamLanes])
				c, d = c+float32(k[2]*x[2*BeamLanes]), d+float32(k[3]*x[3*BeamLanes])
			}
			if value := (a + b) + (c + d); f < squares {
				score += float32(value * value)
			} else {
				out[(block*options+f-squares)*BeamLanes+lane] = score + value
			}
		}
	}
}
