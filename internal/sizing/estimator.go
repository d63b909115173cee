package sizing

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// mergeDelay is how long an access waits for earlier ones from other routers.
	mergeDelay = 3 * BatchPeriod
	maxWaiting = 1 << 16
	// The curve is of the later half of the reads, since the models start empty, and of the last maxWindow at most.
	maxWindow = time.Hour
	// A threshold that has traced few keys for sparseTime is raised again.
	sparseTime = 10 * time.Minute
)

// counts only rise.
type counts struct {
	at                                time.Duration
	reads, missesInCache, tracedReads int64
	missesAt                          [len(Factors)]float64
}

// Estimator merges the routers' batches, and plays them in order.
type Estimator struct {
	*model
	members int
	waiting []Access
	// totals wait too, or the reads would be ahead of their misses.
	totals []timedTotals
	// history has earlier counts, oldest first.
	history []counts
	// swept is the time of the last sweep, slowed that of the last overflow, and dense when the model last had enough keys.
	swept, slowed, dense time.Duration
}

type timedTotals struct {
	Totals
	at time.Duration
}

// NewEstimator returns one that has seen nothing. It must be given a size.
func NewEstimator(slabs Slabs) *Estimator { return &Estimator{model: newModel(slabs)} }

// SetSize says how many members the cache has, and the memory of each. A change starts the counts again.
func (e *Estimator) SetSize(members int, memberBytes int64) {
	if total := int64(members) * memberBytes; total != e.memoryBytes {
		e.members, e.memoryBytes, e.history, e.counts = members, total, nil, counts{}
		e.scale(e.threshold)
	}
}

// Take returns the threshold for the router's next batch.
func (e *Estimator) Take(batch Batch, now time.Duration) Threshold {
	if len(e.history) == 0 {
		e.at, e.dense = now, now
		e.history = append(e.history, e.counts)
	}
	if !batch.HasOverflowed && len(e.waiting)+len(batch.Accesses) <= maxWaiting {
		e.waiting, e.totals = append(e.waiting, batch.Accesses...), append(e.totals, timedTotals{batch.Totals, now})
	} else if now-e.slowed > mergeDelay {
		// The other routers' next batches may overflow too, before they have the new threshold.
		e.slowed, e.dense = now, now
		e.scale(e.threshold / 2)
	}
	if now-e.at >= BatchPeriod {
		e.advance(now)
	}
	return e.threshold
}

func (e *Estimator) advance(now time.Duration) {
	due := now - mergeDelay
	slices.SortStableFunc(e.waiting, func(a, b Access) int { return cmp.Compare(a.At, b.At) })
	count, _ := slices.BinarySearchFunc(e.waiting, due, func(access Access, at time.Duration) int { return cmp.Compare(access.At, at) })
	for _, access := range e.waiting[:count] {
		if access.At-e.swept >= time.Second {
			e.swept = access.At
			e.sweep(access.At)
		}
		e.play(access)
	}
	e.waiting = slices.Delete(e.waiting, 0, count)
	for ; len(e.totals) > 0 && e.totals[0].at-BatchPeriod/2 < due; e.totals = e.totals[1:] {
		e.reads, e.missesInCache = e.reads+int64(e.totals[0].Reads), e.missesInCache+int64(e.totals[0].Misses)
	}
	e.at = now
	e.record()
	if len(e.slots) > maxKeys/8 {
		e.dense = now
	} else if now-e.dense > sparseTime {
		e.dense = now
		e.scale(Threshold(min(2*uint64(e.threshold), math.MaxUint32)))
	}
}

// record keeps some dozens of counts for each doubling of the history's age.
func (e *Estimator) record() {
	if e.at-e.history[len(e.history)-1].at >= min(maxWindow, e.at-e.history[0].at)/32 {
		e.history = append(e.history, e.counts)
	}
	for len(e.history) > 1 && (e.at-e.history[1].at >= maxWindow || e.history[1].reads <= e.reads/2) {
		e.history = e.history[1:]
	}
}

// Curve is as of a time.
func (e *Estimator) Curve(now time.Duration) Curve {
	curve := Curve{Members: e.members, MemoryBytes: e.memoryBytes}
	if len(e.history) == 0 {
		return curve
	}
	e.advance(now)
	since := e.history[0]
	curve.Seconds, curve.Reads = (now - since.at).Seconds(), e.reads-since.reads
	curve.SampledReads, curve.SampledKeys, curve.SampledShare = e.tracedReads-since.tracedReads, len(e.slots), e.threshold.share()
	if curve.SampledReads < minSampledReads || curve.Reads == 0 {
		return curve
	}
	ratio := func(misses float64) float64 { return max(0, 1-misses/float64(curve.Reads)) }
	curve.MeasuredHitRatio = ratio(float64(e.missesInCache - since.missesInCache))
	for i, factor := range Factors {
		curve.Points = append(curve.Points, Point{factor, ratio(e.missesAt[i] - since.missesAt[i]), e.sizes[i].hasFilled})
	}
	return curve
}
