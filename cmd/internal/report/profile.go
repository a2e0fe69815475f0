package report

// profile is the mean of a load over each of some equal spans of time.
type profile struct {
	origin      int64
	span        float64
	part, steps []float64 // a change counts for a part of its own span, and in full from the next
}

func newProfile(origin int64, span float64, spans int) *profile {
	return &profile{origin, span, make([]float64, spans), make([]float64, spans+1)}
}

func (p *profile) add(from, to int64, load float64) {
	p.change(from, load)
	p.change(to, -load)
}

func (p *profile) change(time int64, by float64) {
	if at := max(0, float64(time-p.origin)/p.span); at < float64(len(p.part)) {
		i := int(at)
		p.part[i] += by * (float64(i+1) - at)
		p.steps[i+1] += by
	}
}

func (p *profile) means() []float64 {
	means, load := make([]float64, len(p.part)), 0.0
	for i, part := range p.part {
		load += p.steps[i]
		means[i] = max(0, load+part)
	}
	return means
}
