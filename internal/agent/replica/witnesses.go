package replica

import (
	"math"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

// A primary with no follower cannot be replaced without losing its items, so that is slow. It serves while
// half of its witnesses have granted it a lease, and is given up once the leases of more than half have run out.
const (
	witnessLease  = 10 * time.Second
	witnessPeriod = time.Second
	// atRiskBelow leaves the operator time to free a primary of witnesses that have failed.
	atRiskBelow = 4 * time.Second
)

type witnessing struct {
	// witnesses are those that this run depends on, chosen in the epoch witnessed. It changes to the table's
	// only once they have granted, so that a change costs no request.
	witnesses          []table.Run
	witnessed          int64
	witnessLeases      map[table.Run]time.Duration
	nextWitnessRequest time.Duration
	// quorumUntil is when fewer than half of their leases are left.
	quorumUntil time.Duration

	// wards are the primaries that this run has granted to.
	wards map[table.Run]ward
}

type ward struct {
	until     time.Duration
	witnessed int64
}

func (r *Replica) witnessedUntil() time.Duration {
	switch {
	case r.self.Fence != nil:
		return 0
	case len(r.witnesses) == 0:
		return math.MaxInt64 / 2
	}
	return r.quorumUntil
}

func (r *Replica) quorumOf(witnesses []table.Run) time.Duration {
	var ends []time.Duration
	for _, witness := range witnesses {
		ends = append(ends, r.witnessLeases[witness])
	}
	slices.Sort(ends)
	return ends[len(ends)/2]
}

func (r *Replica) askedWitnesses() []table.Run {
	if !r.isPrimary {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.witnesses, r.table.Members[r.member].Witnesses))))
}

func (r *Replica) chooseWitnesses() {
	if !r.isPrimary {
		r.witnesses, r.witnessed, r.witnessLeases = nil, 0, nil
		return
	}
	member := r.table.Members[r.member]
	if member.WitnessedSince != r.witnessed && (len(member.Witnesses) == 0 || r.quorumOf(member.Witnesses) > r.now+atRiskBelow) {
		r.witnesses, r.witnessed = member.Witnesses, member.WitnessedSince
		// The witnesses must hear of it, or their silence would prove nothing.
		r.nextWitnessRequest, r.nextBeat = 0, 0
	}
	if len(r.witnesses) > 0 {
		r.quorumUntil = r.quorumOf(r.witnesses)
	}
}

func (r *Replica) requestWitnessLeases() {
	if r.now < r.nextWitnessRequest {
		return
	}
	r.nextWitnessRequest = r.now + witnessPeriod
	for _, witness := range r.askedWitnesses() {
		r.send(Link{witness, Callee}, &peer.WitnessRequest{Sent: r.now, Witnessed: r.witnessed})
	}
	for run, granted := range r.wards {
		if member, _ := r.table.Find(run); member < 0 && granted.until <= r.now {
			delete(r.wards, run)
		}
	}
}

func (r *Replica) receiveWitnessGrant(from table.Run, grant *peer.WitnessGrant) {
	if r.witnessLeases == nil {
		r.witnessLeases = map[table.Run]time.Duration{}
	}
	r.witnessLeases[from] = max(r.witnessLeases[from], grant.Sent+witnessLease)
	for witness, until := range r.witnessLeases {
		if until <= r.now {
			delete(r.witnessLeases, witness)
		}
	}
	r.chooseWitnesses()
}

func (r *Replica) grantAsWitness(from Link, request *peer.WitnessRequest) {
	if member, asker := r.table.Find(from.Run); member < 0 || asker.Fence != nil {
		return
	}
	if r.wards == nil {
		r.wards = map[table.Run]ward{}
	}
	r.wards[from.Run] = ward{r.now + peer.Padded(witnessLease), request.Witnessed}
	r.send(from, &peer.WitnessGrant{Sent: request.Sent})
}

func (r *Replica) lapses() (lapsed []contract.Lapse) {
	for _, member := range r.table.Members {
		if len(member.Copies) == 0 || !slices.Contains(member.Witnesses, r.Run) {
			continue
		}
		if granted := r.wards[member.Copies[0].Run]; granted.until <= r.now {
			lapsed = append(lapsed, contract.Lapse{Run: member.Copies[0].Run, Witnessed: granted.witnessed})
		}
	}
	return lapsed
}
