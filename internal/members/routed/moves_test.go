package routed_test

import (
	"fmt"
	"math/rand/v2"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members/routed"
	"github.com/example/memcached-operator/internal/table"
	"github.com/example/memcached-operator/test/support/property"
)

var _ = Describe("A move", func() {
	var c *cluster

	leave := func(index int, notice time.Duration) *routed.Server {
		for i := range c.Servers {
			if server := &c.Servers[i]; server.Pod == c.Table.Primary(index).Pod {
				server.Fate, server.LeavingSince, server.Notice = routed.Leaving, c.Now, notice
				return server
			}
		}
		Fail("the member has no pod")
		return nil
	}
	// step takes one decision, whose table the pods have and whose followers are yet to be filled.
	step := func() routed.Decision {
		decision := routed.Decide(c.Cluster)
		if decision.Table != nil {
			c.Table = decision.Table
		}
		for _, server := range c.Servers {
			server.Report.Epoch = c.Table.Epoch
		}
		return decision
	}

	BeforeEach(func() {
		c = newCluster(2, 1)
		c.add(place(0, 3))
		c.add(place(1, 3))
		c.settle()
	})

	It("to a pod that a router cannot connect to turns back, until the old pod's time is needed for its items", func() {
		old, began := leave(0, 0).Pod, c.Now
		next := c.add(place(2, 3)).Report.Run
		c.Routers = []contract.RouterReport{{Epoch: 1 << 62, Unreached: []table.Run{next}, Blocked: map[table.Run]int{next: 11211}}}
		tries := map[int64]bool{}
		for ; c.Now.Sub(began) < 100*time.Second; c.Now = c.Now.Add(time.Second) {
			Expect(c.settle().Waiting).To(ContainSubstring("cannot connect to port 11211 of pod pod3"))
			Expect(c.Table.Primary(0).Pod).To(Equal(old))
			tries[c.Table.LastMove.Began] = true
		}
		Expect(len(tries)).To(BeNumerically("~", 5, 1))
		c.Now = began.Add(contract.SuccessorTimeout)
		c.settle()
		c.Now = c.Now.Add(2 * time.Second)
		c.settle()
		Expect(c.Table.Primary(0).Run).To(Equal(next))
	})

	It("does not wait for a router that has lost the old pod too", func() {
		old := leave(0, 0).Report.Run
		next := c.add(place(2, 3)).Report.Run
		c.Routers = []contract.RouterReport{{Epoch: 1 << 62, Unreached: []table.Run{old, next}, Blocked: map[table.Run]int{old: 9151, next: 9151}}}
		c.settle()
		Expect(c.Table.Primary(0).Run).To(Equal(next))
	})

	DescribeTable("waits for a successor that is starting", func(notice, wait time.Duration) {
		leave(0, notice)
		c.StartingSince = c.Now
		Expect(step()).To(And(HaveField("Table", BeNil()), HaveField("Recheck", wait)))
		c.Now = c.Now.Add(wait)
		c.settle()
		Expect(c.Table.Placement.Vacant).To(ConsistOf(0))
	},
		Entry("for 90 s", time.Duration(0), 90*time.Second),
		Entry("for a quarter of a short notice", 30*time.Second, 7500*time.Millisecond),
	)

	// begin starts a move that carries the first member to a spare, and returns its ID.
	begin := func(notice time.Duration) int64 {
		leave(0, notice)
		c.add(place(2, 3))
		step()
		waiting := step().Waiting
		Expect(c.Table.Move).NotTo(BeNil(), waiting)
		return c.Table.Move.ID
	}
	leaving := func() (indexes []int) {
		for range 5 {
			step()
		}
		for index := range c.Table.Placement.Size {
			if c.Table.Primary(index).Leaving {
				indexes = append(indexes, index)
			}
		}
		return indexes
	}

	DescribeTable("meets a second pod that leaves", func(first, second, after time.Duration, startsAgain bool, carried []int) {
		id := begin(first)
		c.Now = c.Now.Add(after)
		leave(1, second)
		Expect(leaving()).To(Equal(carried))
		if startsAgain {
			Expect(c.Table.Move.ID).To(BeNumerically(">", id))
		} else {
			Expect(c.Table.Move.ID).To(Equal(id))
		}
		id = c.Table.Move.ID
		Expect(leaving()).To(Equal(carried))
		Expect(c.Table.Move.ID).To(Equal(id))
	},
		Entry("and goes on", time.Duration(0), time.Duration(0), time.Second, false, []int{0}),
		Entry("and makes way for it alone, on a short notice", time.Duration(0), 30*time.Second, time.Second, true, []int{1}),
		Entry("and starts again with both, on two short notices", 30*time.Second, 30*time.Second, time.Second, true, []int{0, 1}),
		Entry("and goes on, where it ends in time for the second", 30*time.Second, 30*time.Second, 10*time.Second, false, []int{0}),
		Entry("and takes no second that would prolong it by much", 2*time.Minute, 2*time.Minute, 11*time.Second, false, []int{0}),
		Entry("and takes no second that would outlast the first", 30*time.Second, time.Minute, time.Second, false, []int{0}),
		Entry("and makes way for one that ends sooner, however far it has come", 5*time.Minute, 30*time.Second, 80*time.Second, true, []int{1}),
		Entry("and goes on, where it ends sooner despite a longer notice", 5*time.Minute, 30*time.Second, 265*time.Second, false, []int{0}),
	)

	// vacate starts a move that gives the first of three members' keys to the others.
	vacate := func(notice time.Duration) (pod string) {
		c = newCluster(3, 1)
		for i := range 3 {
			c.add(place(i, 3))
		}
		c.settle()
		pod = leave(0, notice).Pod
		c.Now = c.Now.Add(10 * time.Second)
		step()
		step()
		Expect(c.Table.Move.To.Vacant).To(ConsistOf(0))
		return pod
	}

	DescribeTable("takes its last step, though a pod that it fills is about to end, where there is no time to send again", func(notice, taken time.Duration) {
		vacate(notice)
		c.Now, c.Table.Move.Joining = c.Now.Add(taken), true
		c.reportInSync()
		leave(1, 5*time.Second)
		Expect(step().Moved).To(HaveField("TurnedBack", false))
	},
		Entry("on a short notice", 30*time.Second, 4*time.Second),
		Entry("after minutes of a grace period", time.Duration(0), 5*time.Minute),
	)

	DescribeTable("does not leave a member's items with a pod that is about to end", func(notice time.Duration, isJoining bool) {
		first := vacate(notice)
		c.Table.Move.Joining = isJoining
		c.reportInSync()

		leave(1, 8*time.Second)
		c.settle()
		Expect(c.Table.Placement.Vacant).To(BeEmpty())
		Expect(c.Table.Primary(0).Pod).To(Equal(first))
		Expect(c.Table.LastMove.Cause).To(ContainSubstring("pod pod2 ends within 8s"))

		c.Now = c.Now.Add(2 * time.Second)
		c.settle()
		Expect(c.Table.Placement.Vacant).To(ConsistOf(0, 1))
	},
		Entry("while they are being sent", 30*time.Second, false),
		Entry("in the last step", 30*time.Second, true),
		Entry("from a pod with its whole grace period", time.Duration(0), false),
	)

	It("ends before each pod does, whatever their notices and however many items they have", func() {
		property.Check(300, func(random *rand.Rand) {
			const size = 4
			c = newCluster(size, 1)
			for i := range 2 * size {
				c.add(place(i, 3))
			}
			c.settle()
			began := c.Now
			var pods []*routed.Server
			var starts, notices []time.Duration
			for range size {
				starts = append(starts, time.Duration(random.IntN(100))*time.Second)
				notices = append(notices, []time.Duration{10, 30, 60, 120, 300}[random.IntN(5)]*time.Second)
			}
			for ; c.Now.Sub(began) < 400*time.Second; c.Now = c.Now.Add(time.Second / 2) {
				for index, start := range starts {
					if c.Now.Sub(began) == start {
						pods = append(pods, leave(index, notices[index]))
					}
				}
				for _, pod := range pods {
					// It has more items than it can send.
					fill, _ := contract.SplitNotice(pod.Notice)
					stage := contract.InSync
					if c.Now.Before(pod.LeavingSince.Add(fill)) {
						stage = contract.Filling
					}
					pod.Report.Followers = nil
					for _, stream := range c.Table.Streams(pod.Report.Run) {
						pod.Report.Followers = append(pod.Report.Followers, contract.FollowerReport{Run: stream.Follower.Run, Stage: stage})
					}
					if index, _ := c.Table.FindPod(pod.Pod); index >= 0 && !c.Now.Before(pod.LeavingSince.Add(pod.Notice)) {
						Fail(fmt.Sprintf("member %d is killed, with notices of %v at %v", index, notices, starts))
					}
				}
				step()
			}
			Expect(c.Table.LastMove).To(HaveField("TurnedBack", false))
		})
	})

	It("of an update from 0.2.0 makes way for an old pod with a short notice", func() {
		for i := range c.Servers {
			c.Servers[i].Outdated = true
		}
		c.add(place(2, 3))
		c.add(place(3, 3))
		Expect(leaving()).To(Equal([]int{0, 1}))
		leave(1, 30*time.Second)
		Expect(leaving()).To(Equal([]int{1}))
	})

	It("to a smaller size makes way for a pod with a short notice", func() {
		c.Size = 1
		Expect(leaving()).To(BeEmpty())
		Expect(c.Table.Move.To.Size).To(Equal(1))
		leave(0, 30*time.Second)
		c.Now = c.Now.Add(8 * time.Second)
		Expect(leaving()).To(Equal([]int{0}))
		Expect(c.Table.Move.To).To(Equal(table.Placement{Size: 2, Vacant: []int{0}}))
	})
})
