package simulation_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/simulation"
)

// edit replaces some text of a file under internal/.
type edit struct {
	file, text, with string
}

const replica, route, planner = "agent/replica/", "router/route/", "members/routed/"

// build makes the simulation from changed copies of some files, since the product has no switch for any rule.
func build(ctx context.Context, edits ...edit) (program string) {
	GinkgoHelper()
	dir, replaced := GinkgoT().TempDir(), map[string]string{}
	for i, change := range edits {
		source, err := filepath.Abs(filepath.Join("../../internal", change.file))
		Expect(err).NotTo(HaveOccurred())
		text, err := os.ReadFile(cmp.Or(replaced[source], source))
		Expect(strings.Count(string(text), change.text), err).To(Equal(1), "%q is written once in %s", change.text, change.file)
		replaced[source] = filepath.Join(dir, fmt.Sprint(i, ".go"))
		Expect(os.WriteFile(replaced[source], []byte(strings.Replace(string(text), change.text, change.with, 1)), 0o600)).To(Succeed())
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replaced})
	Expect(os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600), err).To(Succeed())
	program = filepath.Join(dir, "simulate")
	output, err := exec.CommandContext(ctx, "go", "build", "-overlay", filepath.Join(dir, "overlay.json"), "-o", program, "./simulate").CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	return program
}

// Two more things keep an old primary harmless, and hide rule 2: followers send it their table, and hang up on it.
var (
	withoutGossip   = edit{replica + "roles.go", "if l.epoch < next.Epoch {", "if l.epoch < next.Epoch && l.Role != Callee {"}
	withoutGreeting = edit{replica + "replica.go", "if with.epoch < r.table.Epoch {", "if with.epoch < r.table.Epoch && with.Role != Callee {"}
	withoutHangUp   = edit{replica + "leases.go", "isOver = e.released &&", "isOver = e.released && r.now-e.heard > 5*time.Second &&"}
)

// Each entry names the seed to start at, which saves the search. The last edit leaves the rule out, and any before it
// must not be enough for the breach.
var _ = DescribeTable("The simulation finds a breach without", func(ctx context.Context, from int, edits ...edit) {
	output, err := exec.CommandContext(ctx, build(ctx, edits...), fmt.Sprint("-seed=", from), "-seeds=3000").CombinedOutput()
	AddReportEntry("breach", string(output), ReportEntryVisibilityFailureOrVerbose)
	Expect(err).To(MatchError("exit status 1"))
	Expect(string(output)).NotTo(ContainSubstring("a panic"))

	if len(edits) == 1 {
		Expect(simulation.Parse(string(output))).To(WithTransform(func(script simulation.Script) error { return simulation.Run(script, nil) }, Succeed()))
		return
	}
	file := filepath.Join(GinkgoT().TempDir(), "script.txt")
	Expect(os.WriteFile(file, output, 0o600)).To(Succeed())
	Expect(exec.CommandContext(ctx, build(ctx, edits[:len(edits)-1]...), file).CombinedOutput()).To(BeEmpty())
},
	Entry("rule 1: waiting for followers in sync", 28, edit{replica + "requests.go", "if r.isOwed(result.entry, homes, result.isFlush) {", "if false {"}),
	Entry("rule 1: deleting what a follower cannot be sent", 0, edit{replica + "sources.go", "r.host.Delete(entry.Key)", "r.host.Noop()"}),
	Entry("rule 2: taking effects only from the table's primary", 7, withoutGossip, withoutHangUp,
		edit{replica + "sources.go", " || s.ended && (!s.draining || s.granted <= r.now)", ""}),
	Entry("rule 2: granting a lease only to that one", 28, withoutGossip, withoutGreeting, withoutHangUp,
		edit{replica + "leases.go", "	if lease > 0 {", "	if lease > 0 && !e.ended {"},
		edit{replica + "leases.go", "e == nil || e.ended ||", "e == nil ||"}),
	Entry("rule 3: a primary's leases", 988, edit{replica + "leases.go", "until = min(until, f.held)", "_ = f"}),
	Entry("rule 4: a follower's lease", 2675, edit{replica + "leases.go", "return earlier(s.held, s.flushAt)", "return earlier(r.now+time.Hour, s.flushAt)"}),
	Entry("rule 4: permits that end with the grantor's lease", 0, edit{replica + "permits.go", "if permit <= 0 {", "if permit > 0 {\npermit = 5 * time.Second\n} else {"}),
	Entry("rule 5: waiting for the old roles' leases", 71, edit{replica + "leases.go", "e.ended && e.granted > r.now && (", "false && ("}),
	Entry("rule 6: streaming effects during a fill", 100, edit{replica + "followers.go", "case f.released || ", "case f.stage < catchingUp || f.released || "}),
	Entry("rule 7: counting a follower before it is promoted", 63, edit{planner + "moves.go", "wanted, since = contract.InSync,", "wanted, since = contract.Filled,"}),
	Entry("rule 8: repair after a promotion", 1876, edit{replica + "followers.go", "if len(counted) > 0 {", "if false {"}),
	Entry("rule 9: remembering replies", 1, edit{replica + "requests.go", "if request.Repeat {", "if false {"}),
	Entry("rule 9: streaming them", 63, edit{replica + "sources.go", "range entry.Replies {", "range entry.Replies[:0] {"}),
	Entry("a permit that still holds when the reply comes", 612, edit{route + "reads.go", "request.permit != t.permit || t.permitEnd <= r.now", "false"}),
	Entry("asking the primary after a follower's miss", 211, edit{route + "reads.go", "outcome == Miss && t.hasStandIn", "false && t.hasStandIn"}),
	Entry("pending deletes", 26, edit{route + "request.go", "if request.Replaces {", "if false {"}),
	Entry("deleting only for a set or a delete", 45, edit{route + "request.go", "if request.Replaces {", "if request.Op == peer.Write {"}),
	Entry("waiting for pending deletes after a stall", 1938, edit{replica + "permits.go", "return r.stalled || r.recoverBy != 0", "return false"}),
	Entry("a write's deadline", 586, edit{replica + "requests.go", "if request.Deadline < r.now {", "if false {"}),
	Entry("dropping the late entry of a key that was given away", 5700, edit{replica + "sources.go", "case s.isOfGivenKey(entry):", "case false:"}),
	Entry("a flush that goes by a listing", 25, edit{replica + "walk.go", "r.dropIfVoid(key, table.Hash(key))", "_ = key"}),
	Entry("deleting the keys that a member has given away", 764, edit{replica + "roles.go", "case stays && gaveKeys:", "case stays && gaveKeys && false:"}),
	Entry("a single copy's lease from its witnesses", 183, edit{replica + "witnesses.go", "case len(r.witnesses) == 0:", "case true:"}),
	Entry("taking a lost table back from the pods", 1, edit{planner + "cluster.go", "if p.Reported != nil {", "if false {"}),
)
