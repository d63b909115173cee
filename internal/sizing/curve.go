package sizing

import (
	"fmt"
	"math"
	"slices"
)

const (
	// CurveProtocol names, in the TLS handshake, the call to a member that gets a Curve as JSON.
	CurveProtocol = "memcached-curve/1"

	minSampledReads = 5000
	// littleGain is a hit ratio that is not worth more memory.
	littleGain = 0.01
	// maxModelError is how far the model may be from the real cache at today's size.
	maxModelError = 0.05
)

// Curve is the hit ratio at each size.
type Curve struct {
	Members int `json:"members"`
	// MemoryBytes is that of all members, without their copies.
	MemoryBytes int64 `json:"memoryBytes"`
	// HasExtstore is set where items are also on disk, which the model does not know.
	HasExtstore bool `json:"hasExtstore,omitempty"`

	// These are the traffic that it comes from.
	Seconds      float64 `json:"seconds"`
	Reads        int64   `json:"reads"`
	SampledReads int64   `json:"sampledReads"`
	SampledKeys  int     `json:"sampledKeys"`
	SampledShare float64 `json:"sampledShare"`

	// MeasuredHitRatio is the real cache's, of the same reads. With too few, it and the Points are missing.
	MeasuredHitRatio float64 `json:"measuredHitRatio,omitempty"`
	Points           []Point `json:"points,omitempty"`
}

// Point is one size.
type Point struct {
	Factor   float64 `json:"factor"`
	HitRatio float64 `json:"hitRatio"`
	// HasFilled is false of a size that the traffic so far has fitted into.
	HasFilled bool `json:"hasFilled"`
}

// Advice is the smallest size past which more gains little, as a number of members or as each one's memory.
type Advice struct {
	Factor      float64 `json:"factor"`
	Members     int     `json:"members"`
	MemberBytes int64   `json:"memberBytes"`
}

// Advise says why not, where the curve cannot be trusted.
func (c Curve) Advise() (_ *Advice, whyNot string) {
	switch {
	case c.HasExtstore:
		return nil, "the cache has extstore, and only memory is modelled"
	case len(c.Points) <= today:
		return nil, fmt.Sprintf("there is too little traffic: %d reads have been sampled, and it takes %d", c.SampledReads, minSampledReads)
	case math.Abs(c.Points[today].HitRatio-c.MeasuredHitRatio) > maxModelError:
		return nil, fmt.Sprintf("the model gives %.1f%% for today's memory, and the cache %.1f%%. It may still be warming up",
			100*c.Points[today].HitRatio, 100*c.MeasuredHitRatio)
	}
	var best float64
	for _, point := range c.Points {
		best = max(best, point.HitRatio)
	}
	factor := c.Points[slices.IndexFunc(c.Points, func(point Point) bool { return point.HitRatio >= best-littleGain })].Factor
	return &Advice{factor, int(math.Ceil(factor * float64(c.Members))), int64(factor * float64(c.MemoryBytes) / float64(c.Members))}, ""
}
