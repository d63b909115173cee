package status

import (
	"cmp"
	"time"
)

// Fault is something wrong with a cache. One that may pass by itself makes the cache Degraded only if it lasts.
type Fault struct {
	Cause
	// DegradesAt is zero for a fault that cannot pass.
	DegradesAt time.Time
	// Meanwhile is what Progressing says until then, if anything.
	Meanwhile *Cause
}

func lasting(reason, message string) Fault {
	return Fault{Cause: Cause{reason, message}}
}

// passing is a fault that is named at once, and counts once it has lasted.
func passing(reason, message string, degradesAt time.Time) Fault {
	return Fault{Cause{reason, message}, degradesAt, &Cause{reason, message}}
}

// weigh picks the first fault that counts and the first that is passing, and tells how soon another will count.
func weigh(faults []Fault, now time.Time) (degraded, meanwhile *Cause, holdsFor time.Duration) {
	for _, fault := range faults {
		left := fault.DegradesAt.Sub(now)
		if left <= 0 {
			degraded = cmp.Or(degraded, &fault.Cause)
			continue
		}
		meanwhile, holdsFor = cmp.Or(meanwhile, fault.Meanwhile), min(left, cmp.Or(holdsFor, left))
	}
	return degraded, meanwhile, holdsFor
}
