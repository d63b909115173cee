package traffic

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/example/memcached-operator/internal/table"
)

const (
	// Protocol names, in the TLS handshake, the call to a router that sends a Grouping and gets a Top, both as JSON.
	Protocol = "memcached-top/1"
	// MaxRows is how many of each kind a router tells.
	MaxRows = 200
	// minJudgedSamples is how many of a member's requests say something of its hottest key.
	minJudgedSamples = 100
)

// Grouping chooses keys, and sorts them into prefixes.
type Grouping struct {
	// Prefix is what the keys must start with. Each key's own prefix goes on to the next Delimiter.
	Prefix    []byte `json:"prefix,omitempty"`
	Delimiter string `json:"delimiter"`
}

// PrefixOf reports false for a key that is not chosen. A delimiter at the start, as in Django's keys, ends no prefix.
func (g Grouping) PrefixOf(key string) (prefix string, isChosen bool) {
	if !strings.HasPrefix(key, string(g.Prefix)) {
		return "", false
	}
	from := min(len(key), len(g.Prefix)+1)
	if at := strings.Index(key[from:], g.Delimiter); at >= 0 && g.Delimiter != "" {
		return key[:from+at+len(g.Delimiter)], true
	}
	return key[:len(g.Prefix)], true
}

// Rates are per second.
type Rates struct {
	Requests float64 `json:"requestsPerSecond"`
	Bytes    float64 `json:"bytesPerSecond"`
	Reads    float64 `json:"readsPerSecond"`
	Hits     float64 `json:"hitsPerSecond"`
}

func (r *Rates) add(more Rates) {
	*r = Rates{r.Requests + more.Requests, r.Bytes + more.Bytes, r.Reads + more.Reads, r.Hits + more.Hits}
}

// Row is of a key, a prefix or a client's address.
type Row struct {
	Name []byte `json:"name"`
	Rates
	// Member is a key's.
	Member int32 `json:"member"`
	// Samples is how many the rates come from.
	Samples int `json:"samples"`
}

// Top has the busiest first.
type Top struct {
	// All are the rates of every chosen key.
	All      Rates `json:"all"`
	Keys     []Row `json:"keys"`
	Prefixes []Row `json:"prefixes"`
	Clients  []Row `json:"clients"`
}

type tally map[string]Row

func (t tally) add(name string, more Row) {
	row := t[name]
	row.add(more.Rates)
	row.Member, row.Samples = more.Member, row.Samples+more.Samples
	t[name] = row
}

func (t tally) busiest() (rows []Row) {
	names := slices.SortedFunc(maps.Keys(t), func(a, b string) int { return cmp.Or(cmp.Compare(t[b].Requests, t[a].Requests), cmp.Compare(a, b)) })
	for _, name := range names[:min(len(names), MaxRows)] {
		row := t[name]
		row.Name = []byte(name)
		rows = append(rows, row)
	}
	return rows
}

// Recent is a router's samples.
type Recent struct {
	seconds []Second
	span    time.Duration
}

// Top counts the chosen keys' requests.
func (r Recent) Top(grouping Grouping) (top Top) {
	keys, prefixes, clients := tally{}, tally{}, tally{}
	for _, second := range r.seconds {
		rate := float64(second.weight) / r.span.Seconds()
		for _, request := range second.requests {
			prefix, isChosen := grouping.PrefixOf(string(request.Key))
			if !isChosen {
				continue
			}
			row := Row{Rates: Rates{Requests: rate, Bytes: rate * float64(request.Bytes)}, Member: request.Member, Samples: 1}
			if request.IsRead {
				row.Reads = rate
			}
			if request.IsHit {
				row.Hits = rate
			}
			top.All.add(row.Rates)
			keys.add(string(request.Key), row)
			prefixes.add(prefix, row)
			clients.add(request.Client.Unmap().String(), row)
		}
	}
	top.Keys, top.Prefixes, top.Clients = keys.busiest(), prefixes.busiest(), clients.busiest()
	return top
}

// Merge adds up those of several routers.
func Merge(tops []Top) (merged Top) {
	sum := func(rowsOf func(Top) []Row) []Row {
		rows := tally{}
		for _, top := range tops {
			for _, row := range rowsOf(top) {
				rows.add(string(row.Name), row)
			}
		}
		return rows.busiest()
	}
	for _, top := range tops {
		merged.All.add(top.All)
	}
	merged.Keys = sum(func(top Top) []Row { return top.Keys })
	merged.Prefixes = sum(func(top Top) []Row { return top.Prefixes })
	merged.Clients = sum(func(top Top) []Row { return top.Clients })
	return merged
}

// HottestShares are, by member, its hottest key's share of its requests. A member with too few is left out.
func (r Recent) HottestShares() map[int32]float64 {
	type load struct{ samples, requests, hottest int }
	members, keys := map[int32]load{}, map[uint64]int{}
	for _, second := range r.seconds {
		for _, request := range second.requests {
			key := table.Hash(request.Key)
			keys[key] += second.weight
			before := members[request.Member]
			members[request.Member] = load{before.samples + 1, before.requests + second.weight, max(before.hottest, keys[key])}
		}
	}
	shares := map[int32]float64{}
	for member, load := range members {
		if load.samples >= minJudgedSamples {
			shares[member] = min(1, float64(load.hottest)/float64(load.requests))
		}
	}
	return shares
}
