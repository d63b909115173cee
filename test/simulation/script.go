package simulation

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Promise is how much a script's faults leave to be kept. Each includes those before it.
type Promise int

const (
	// NothingStale holds whatever goes wrong, and so does that only a member which was harmed loses items.
	NothingStale Promise = iota
	// NothingLost is for stalls of members.
	NothingLost
	// NothingFails is for planned changes, and for one failure where there are copies.
	NothingFails
)

var promiseNames = []string{"nothing-stale", "nothing-lost", "nothing-fails"}

// Script is a run. Its seed decides all that the steps leave open: delays, clocks and the clients' requests.
type Script struct {
	Seed         uint64
	Promise      Promise
	Size, Copies int
	// MaxDelay is the longest that a message takes on a sound network.
	MaxDelay time.Duration
	// Full has memcached evict items and run short of memory, items expire, and pending deletes overflow.
	Full  bool
	Steps []Step
}

// Step waits for a moment, and then does something.
type Step struct {
	// When is "after", "asking" for a write of the first router's, "writing" for an entry of a stream,
	// or what the table must first come to: "filling", "joining", "completed" or "changed".
	When  string
	Delay time.Duration
	// Action is done to the Target that has the Number, and lasts For so long. faults.go has the words.
	Action, Target string
	Number         int
	For            time.Duration
}

const headerFormat = "seed %d, %s size %d, copies %d, delay %s full %t"

func (s Script) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, headerFormat+"\n", s.Seed, promiseNames[s.Promise]+",", s.Size, s.Copies, s.MaxDelay.String()+",", s.Full)
	for _, step := range s.Steps {
		fmt.Fprintf(&text, "%s %v: %s %s %d for %v\n", step.When, step.Delay, step.Action, step.Target, step.Number, step.For)
	}
	return text.String()
}

// Parse reads what String writes. Lines that start with # are comments.
func Parse(text string) (s Script, err error) {
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return line == "" || line[0] == '#' })
	duration := func(word string) time.Duration {
		parsed, failure := time.ParseDuration(strings.TrimRight(word, ",:"))
		if err == nil {
			err = failure
		}
		return parsed
	}
	for i, line := range lines {
		var first, second string
		var failure error
		if i == 0 {
			_, failure = fmt.Sscanf(line, headerFormat, &s.Seed, &first, &s.Size, &s.Copies, &second, &s.Full)
			s.Promise, s.MaxDelay = Promise(slices.Index(promiseNames, strings.TrimSuffix(first, ","))), duration(second)
		} else {
			var step Step
			_, failure = fmt.Sscanf(line, "%s %s %s %s %d for %s", &step.When, &first, &step.Action, &step.Target, &step.Number, &second)
			step.Delay, step.For = duration(first), duration(second)
			s.Steps = append(s.Steps, step)
		}
		if failure != nil || err != nil || s.Promise < 0 {
			return s, fmt.Errorf("the script's line %q cannot be read", line)
		}
	}
	return s, nil
}

// generator makes the script of a seed.
type generator struct {
	*rand.Rand
	Script
}

// Generate returns the script of a seed.
func Generate(seed uint64) Script {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1))}
	g.Script = Script{Seed: seed, Size: 1 + g.IntN(4), Copies: pick(g, 1, 1, 2, 3), MaxDelay: pick[time.Duration](g, 5, 20, 40) * time.Millisecond}
	if g.Copies > 1 {
		g.Size = 1 + g.IntN(2)
	}
	count := 1 + g.IntN(5)
	switch seed % 8 {
	case 0, 1:
		g.Promise = NothingFails
		g.repeat(count, g.plannedChange, g.plannedChange, g.harmlessFault, g.flush)
	case 2:
		g.Promise, g.Copies = NothingLost, 1
		g.repeat(count+1, g.plannedChange, g.stall, g.stall)
	case 3:
		g.Promise, g.Size, g.Copies = NothingFails, 1+g.IntN(2), 2+g.IntN(2)
		pick(g, g.singleFailure, g.singleFailure, g.singleFailure, g.briefAbsences)()
	case 4:
		pick(g, g.keysComeBack, g.readsInGrowth, g.nobodyAsksAgain, g.lossBehindRouter, g.leftInTheDark)()
		g.repeat(count-1, g.plannedChange, g.harmlessFault, g.stall, g.failure, g.partition)
	default:
		g.Full, g.MaxDelay = g.IntN(3) == 0, pick[time.Duration](g, 5, 40, 300, 900)*time.Millisecond
		g.repeat(count+2, g.plannedChange, g.plannedChange, g.harmlessFault, g.flush, g.stall, g.failure, g.failure, g.partition, g.partition)
	}
	return g.Script
}

func pick[T time.Duration | int | string | func()](g *generator, choices ...T) T {
	return choices[g.IntN(len(choices))]
}

func (g *generator) repeat(count int, kinds ...func()) {
	for range count {
		pick(g, kinds...)()
	}
}

func (g *generator) upTo(most time.Duration) time.Duration {
	return time.Duration(1+g.Int64N(most.Milliseconds())) * time.Millisecond
}

func (g *generator) add(action, target string, number int, lasts time.Duration) {
	step := Step{When: "after", Delay: g.upTo(pick(g, 100*time.Millisecond, 2*time.Second)), Action: action, Target: target, Number: number, For: lasts}
	if len(g.Steps) > 0 && g.IntN(3) > 0 {
		step.When, step.Delay = pick(g, "filling", "joining", "joining", "completed", "changed"), pick(g, 0, g.upTo(5*time.Millisecond), g.upTo(150*time.Millisecond))
	}
	if target == "writer" {
		step.When, step.Delay = "writing", pick(g, 0, 0, time.Millisecond)
	}
	g.Steps = append(g.Steps, step)
}

func (g *generator) anyCopy() string {
	return pick(g, "primary", "primary", "writer", "follower", "taker")
}

func (g *generator) plannedChange() {
	switch g.IntN(8) {
	case 0, 1:
		g.add("resize", "cache", 1+g.IntN(pick(g, 3, 4)), 0)
	case 2:
		if g.Promise != NothingLost {
			g.add("copies", "cache", 1+g.IntN(3), 0)
		}
	case 4:
		g.add("drain", g.anyCopy(), g.IntN(4), g.upTo(3*time.Second))
	case 3:
		g.add("quota", "cache", 0, g.upTo(15*time.Second))
		fallthrough
	default:
		g.add("evict", g.anyCopy(), g.IntN(4), 0)
	}
}

func (g *generator) harmlessFault() { g.harmlessFaultOfKind(g.IntN(5)) }

// harmlessFaultOfKind resets connections from kind 3.
func (g *generator) harmlessFaultOfKind(kind int) {
	switch kind {
	case 0:
		g.add("freeze", "operator", 0, g.upTo(12*time.Second))
	case 1:
		g.add(pick(g, "lose", "revert"), "table", 1+g.IntN(3), 0)
	case 2:
		g.add("crash", "taker", g.IntN(4), g.upTo(3*time.Second))
	default:
		g.add("reset", g.anyCopy(), g.IntN(4), 0)
	}
}

func (g *generator) flush() {
	// A flush takes the place of a delayed one, which could then not be checked.
	if slices.ContainsFunc(g.Steps, func(s Step) bool { return s.Action == "flush" && s.For > 0 }) {
		return
	}
	delay := time.Duration(0)
	if g.Promise == NothingFails && g.IntN(2) == 0 {
		delay = g.upTo(3 * time.Second)
	}
	g.add("flush", "router", g.IntN(2), delay)
}

func (g *generator) stall() {
	// Stalls that follow each other closely would add up to a longer one.
	g.add(pick(g, "stall", "stall", "freeze", "hang"), g.anyCopy(), g.IntN(4), g.upTo(pick(g, time.Second, 5*time.Second)))
	if g.Promise == NothingLost {
		g.Steps = append(g.Steps, Step{When: "after", Delay: g.Steps[len(g.Steps)-1].For + 1500*time.Millisecond, Action: "wait", Target: "cache"})
	}
}

func (g *generator) failure() {
	switch g.IntN(6) {
	case 0:
		g.add("crash", "router", g.IntN(2), 0)
	case 1:
		g.add("freeze", "router", g.IntN(2), g.upTo(pick(g, time.Second, 15*time.Second)))
	case 2:
		g.add("crash-node", g.anyCopy(), g.IntN(4), 0)
	case 3:
		g.add(pick(g, "stall", "freeze", "hang"), g.anyCopy(), g.IntN(4), g.upTo(25*time.Second))
	default:
		g.add("crash", g.anyCopy(), g.IntN(4), g.upTo(3*time.Second))
	}
}

func (g *generator) partition() {
	lasts := g.upTo(pick(g, time.Second, 4*time.Second, 20*time.Second))
	g.add(pick(g, "cut-node", "cut-node", "cut-peers", "cut-routers", "cut-operator"), g.anyCopy(), g.IntN(4), lasts)
}

func (g *generator) singleFailure() {
	if g.IntN(10) == 0 {
		// A follower evicts by itself, which costs nothing while its primary lives.
		g.add("empty", "follower", g.IntN(4), 0)
		return
	}
	switch g.IntN(5) {
	case 0:
		g.add("resize", "cache", 1+g.IntN(2), 0)
	case 1:
		g.add("evict", pick(g, "primary", "follower"), g.IntN(4), 0)
	case 2:
		g.add("copies", "cache", 5-g.Copies, 0)
	case 3:
		// The leader is on the node that fails.
		g.add("freeze", "operator", 0, 10*time.Second)
	}
	g.add(pick(g, "crash", "crash-node", "cut-node", "stall", "freeze", "hang"), pick(g, "primary", "writer", "follower"), g.IntN(4), g.upTo(pick(g, time.Second, 8*time.Second)))
}

// briefAbsences has one copy after another go silent and come back, which must cost no fill.
func (g *generator) briefAbsences() {
	g.Size = 1
	g.then("after", 0, "count-fills", "cache", 0, 0)
	for range 1 + g.IntN(3) {
		lasts := g.upTo(3 * time.Second)
		action := pick(g, "cut-node", "stall", "freeze", "hang")
		// Of three that cannot reach each other, two may be taken out, and the first is then forgotten.
		if g.Copies == 2 && g.IntN(4) == 0 {
			action = "cut-peers"
		}
		g.add(action, pick(g, "primary", "writer", "follower"), g.IntN(4), lasts)
		g.then("after", lasts+2*time.Second, "await-rest", "cache", 0, 0)
	}
	g.then("after", 0, "expect-no-fill", "cache", 0, 0)
}

// These begin a script with steps that chance would seldom put in a row.

func (g *generator) then(when string, delay time.Duration, action, target string, number int, lasts time.Duration) {
	g.Steps = append(g.Steps, Step{when, delay, action, target, number, lasts})
}

func (g *generator) keysComeBack() {
	g.then("after", 0, "resize", "cache", g.Size+1, 0)
	g.then("completed", g.upTo(time.Second), pick(g, "resize", "resize", "quota"), "cache", g.Size, 15*time.Second)
	g.then("after", g.upTo(time.Second), "evict", "primary", g.Size, 0)
}

func (g *generator) readsInGrowth() {
	g.then("after", 0, "resize", "cache", g.Size+1, 0)
	g.then("joining", 0, "delay-reads", "primary", g.IntN(4), g.upTo(200*time.Millisecond))
}

func (g *generator) nobodyAsksAgain() {
	g.Size, g.Copies = 1, 3
	g.then("writing", 0, pick(g, "crash-node", "cut-node"), "writer", 0, g.upTo(3*time.Second))
	g.then("after", 0, "crash", "router", 0, 0)
	g.then("after", 0, "crash", "router", 1, 0)
	g.then("after", 0, "stop-writes", "cache", 0, 0)
}

func (g *generator) lossBehindRouter() {
	g.Size, g.Copies = 1, 1
	g.then("asking", g.upTo(2*time.Millisecond), "freeze", "router", 0, 3*time.Second)
	g.then("after", g.upTo(2*time.Second), "crash", "primary", 0, g.upTo(500*time.Millisecond))
}

func (g *generator) leftInTheDark() {
	g.Size, g.Copies = 1, 2
	g.then("after", 0, "isolate", "primary", 0, 4*time.Second)
	g.then("after", 0, "cut-peers", "primary", 0, 500*time.Millisecond+g.upTo(time.Second))
}

// Load parses a file.
func Load(file string) (Script, error) {
	text, err := os.ReadFile(filepath.Clean(file))
	if err != nil {
		return Script{}, err
	}
	return Parse(string(text))
}

// Explain returns a script that fails as a file to keep: shortened, and with its breach as a comment.
func Explain(s Script) string {
	s = shrink(s)
	return "# " + strings.ReplaceAll(fmt.Sprint(Run(s, nil)), "\n", "\n# ") + "\n" + s.String()
}

// shrink leaves out each step without which a script still fails.
func shrink(s Script) Script {
	for i, step := range slices.Backward(s.Steps) {
		shorter := s
		shorter.Steps = slices.Delete(slices.Clone(s.Steps), i, i+1)
		if !slices.Contains([]string{"wait", "await-rest", "count-fills"}, step.Action) && (i > 0 || !s.imports()) && Run(shorter, nil) != nil {
			s = shorter
		}
	}
	return s
}
