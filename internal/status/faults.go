package status

import (
	"cmp"
	"slices"
	"strings"
	"time"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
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

// weigh sums up the faults that count, picks the first that is passing, and tells how soon another will count. The
// operator's own faults are independent of each other. Of the pods' it takes the first, from which the rest mostly follow.
func weigh(own, ofPods []Fault, now time.Time) (degraded, meanwhile *Cause, holdsFor time.Duration) {
	counts := func(fault Fault) bool { return !fault.DegradesAt.After(now) }
	for _, fault := range slices.Concat(own, ofPods) {
		if left := fault.DegradesAt.Sub(now); !counts(fault) {
			meanwhile, holdsFor = cmp.Or(meanwhile, fault.Meanwhile), min(left, cmp.Or(holdsFor, left))
		}
	}
	var causes []Cause
	for _, fault := range own {
		if counts(fault) && !slices.ContainsFunc(causes, func(cause Cause) bool { return cause.Reason == fault.Reason }) {
			causes = append(causes, fault.Cause)
		}
	}
	switch first := slices.IndexFunc(ofPods, counts); {
	case first < 0:
	case ofPods[first].Reason == cachev1alpha1.ReasonNodeLost:
		// It is news, and soon over, where the others wait for a person.
		causes = slices.Insert(causes, 0, ofPods[first].Cause)
	default:
		causes = append(causes, ofPods[first].Cause)
	}
	return combine(causes), meanwhile, holdsFor
}

// combine gives a condition the first cause's reason, and names the others in its message. It returns nil for none.
func combine(causes []Cause) *Cause {
	if len(causes) == 0 {
		return nil
	}
	share := MaxMessageBytes / len(causes)
	message := Shorten(causes[0].Message, share)
	for _, other := range causes[1:] {
		message = strings.TrimSuffix(message, ".") + Shorten(". Also "+other.Reason+": "+other.Message, share)
	}
	return &Cause{causes[0].Reason, message}
}
