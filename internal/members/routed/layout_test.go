package routed_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members/routed"
	"github.com/example/memcached-operator/internal/table"
	"github.com/example/memcached-operator/test/support/property"
)

func TestRouted(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Routed")
}

// cluster has pods that do at once what each table asks. The simulation has those that do not.
type cluster struct {
	routed.Cluster
	made int
}

func newCluster(size, copies int) *cluster {
	return &cluster{Cluster: routed.Cluster{Now: time.Unix(1e9, 0), Size: size, Settings: table.Settings{Copies: copies}}}
}

func (c *cluster) add(at routed.Place) *routed.Server {
	c.made++
	name := fmt.Sprint("pod", c.made)
	c.Servers = append(c.Servers, routed.Server{Pod: name, Name: name, IP: "10.0.0.1", Place: at, Enlisted: true, Report: &contract.ReplicaReport{Run: table.Run(c.made)}})
	return &c.Servers[len(c.Servers)-1]
}

// settle returns the first decision that has no table.
func (c *cluster) settle() routed.Decision {
	GinkgoHelper()
	for range 200 {
		decision := routed.Decide(c.Cluster)
		if decision.Table == nil {
			return decision
		}
		var err error
		c.Table, err = table.Decode(decision.Table.Encode())
		Expect(err).NotTo(HaveOccurred())
		c.Now = c.Now.Add(time.Second)
		c.reportInSync()
	}
	Fail("the planner does not come to rest")
	return routed.Decision{}
}

func (c *cluster) reportInSync() {
	for _, server := range c.Servers {
		server.Report.Epoch, server.Report.Followers = c.Table.Epoch, nil
		for _, stream := range c.Table.Streams(server.Report.Run) {
			server.Report.Followers = append(server.Report.Followers, contract.FollowerReport{Run: stream.Follower.Run, Stage: contract.InSync})
		}
	}
}

func place(node, zones int) routed.Place {
	return routed.Place{Node: fmt.Sprint("node", node), Zone: fmt.Sprint("zone", node%zones)}
}

func distinct(copies []table.Copy, by func(table.Copy) string) int {
	seen := map[string]bool{}
	for _, c := range copies {
		seen[by(c)] = true
	}
	return len(seen)
}

func nodeOf(c table.Copy) string { return c.Node }
func zoneOf(c table.Copy) string { return c.Zone }

var _ = Describe("The planner", func() {
	It("gives each member its copies in different zones, and each zone its share of primaries, in whatever order even pods come", func() {
		property.Check(200, func(random *rand.Rand) {
			c := newCluster(1+random.IntN(9), 1+random.IntN(3))
			nodes := 3 * (1 + random.IntN(3))
			for _, i := range random.Perm(c.Size * c.Copies) {
				if c.add(place(i%nodes, 3)); random.IntN(3) == 0 {
					c.settle()
				}
			}
			Expect(c.settle()).To(And(HaveField("Waiting", ""), HaveField("TooFewNodes", false)))
			primaries := map[string]int{}
			for _, member := range c.Table.Members {
				Expect(distinct(member.Copies, nodeOf)).To(Equal(c.Copies), "%s", c.Table.Encode())
				primaries[member.Copies[0].Zone]++
			}
			Expect(c.Table.Members).To(HaveLen(c.Size))
			Expect(primaries).To(HaveEach(BeNumerically("<=", (c.Size+2)/3+1)), "%s", c.Table.Encode())
		})
	})

	It("finds copies in different zones for all members, where the pods come at once", func() {
		property.Check(200, func(random *rand.Rand) {
			c := newCluster(1+random.IntN(9), 2+random.IntN(2))
			for _, i := range random.Perm(c.Size * c.Copies) {
				c.add(place(i%6, 3))
			}
			c.settle()
			for _, member := range c.Table.Members {
				Expect(distinct(member.Copies, zoneOf)).To(Equal(c.Copies), "%s", c.Table.Encode())
			}
		})
	})

	It("serves with fewer copies where the pods have too few nodes, or a memcached that is too old", func() {
		c := newCluster(2, 2)
		for range 4 {
			c.add(place(0, 1))
		}
		Expect(c.settle()).To(And(HaveField("Waiting", ""), HaveField("TooFewNodes", true)))
		c.Servers = slices.DeleteFunc(c.Servers, func(s routed.Server) bool { index, _ := c.Table.FindPod(s.Pod); return index < 0 })
		c.add(place(1, 1)).Report.TooOld = "1.6.18"
		c.add(place(1, 1))
		c.settle()
		Expect(c.Table.Members).To(ConsistOf(HaveField("Copies", HaveLen(1)), HaveField("Copies", HaveLen(2))))
	})

	It("replaces a pod of a crowded node, and tries ever more seldom where that does not help", func() {
		c := newCluster(2, 1)
		c.Nodes = []routed.Place{place(0, 3), place(1, 3)}
		c.add(place(0, 3))
		c.add(place(0, 3))
		var tries []time.Duration
		for began := c.Now; c.Now.Sub(began) < time.Hour; c.Now = c.Now.Add(20 * time.Second) {
			if evicted := c.settle().Evict; evicted != nil {
				tries, evicted.Fate, evicted.LeavingSince = append(tries, c.Now.Sub(began)), routed.Leaving, c.Now
				c.add(place(0, 3))
				c.settle()
				c.Servers = slices.DeleteFunc(c.Servers, func(s routed.Server) bool { return s.Fate == routed.Leaving })
			}
		}
		Expect(tries).To(HaveLen(4))
		Expect(c.Table.LastLoss).To(BeZero())
	})
})
