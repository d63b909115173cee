package simulation

import (
	"math/rand/v2"
	"time"
)

// GenerateImport returns the script of a seed for a cache that begins in Forward.
func GenerateImport(seed uint64) Script {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 3))}
	g.Script = Script{Seed: seed, Size: 1 + g.IntN(3), Copies: pick(g, 1, 2, 2, 3), MaxDelay: pick[time.Duration](g, 5, 20, 40) * time.Millisecond}
	if g.Copies > 1 {
		g.Size = 1 + g.IntN(2)
	}
	// A reset between two primaries hides from the second what an old server has answered, which fails that write.
	events := []func(){g.plannedChange, g.plannedChange, func() { g.harmlessFaultOfKind(g.IntN(3)) }, g.flushAtOnce}
	if g.Promise = NothingFails; seed%3 > 0 {
		g.Promise, g.Full, g.MaxDelay = NothingStale, g.IntN(4) == 0, pick[time.Duration](g, 5, 40, 300)*time.Millisecond
		events = append(events, g.harmlessFault, g.stall, g.failure, g.failure, g.partition, g.oldFault, g.oldFault, g.oldFault)
	}
	g.then("after", 0, "forward", "old", 0, 0)
	for _, step := range [][]string{{"copy"}, {"copy", "end"}, {"copy", "forward"}, {"copy", "forward", "copy", "end"}}[g.IntN(4)] {
		g.repeat(g.IntN(3), events...)
		g.add(step, "old", 0, 0)
	}
	g.repeat(g.IntN(3), events...)
	return g.Script
}

func (g *generator) flushAtOnce() { g.add("flush", "router", g.IntN(2), 0) }

func (g *generator) oldFault() {
	g.add(pick(g, "stall", "stall", "cut", "cut", "restart"), "old", g.IntN(4), g.upTo(pick(g, time.Second, 6*time.Second)))
}

// imports is true of a script that GenerateImport has made.
func (s Script) imports() bool { return len(s.Steps) > 0 && s.Steps[0].Target == "old" }
