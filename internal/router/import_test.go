package router_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/agent/oldserver"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/hashing"
	"github.com/example/memcached-operator/internal/table"
	"github.com/example/memcached-operator/test/support/history"
	"github.com/example/memcached-operator/test/support/pki"
	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

// oldServers are memcached servers that gomemcache spreads keys over.
type oldServers struct {
	table.OldServers
	access    contract.OldAccess
	ports     []int32
	processes []*os.Process
}

func startOld(program string, count int, args ...string) *oldServers {
	GinkgoHelper()
	old := &oldServers{OldServers: table.OldServers{Cache: "uid", Client: "gomemcache"}}
	for range count {
		port := realmemcached.FreePort()
		old.ports, old.Addresses = append(old.ports, port), append(old.Addresses, realmemcached.Address(port))
		old.processes = append(old.processes, realmemcached.Start(program, port, append(args, fmt.Sprint("--port=", port))...))
	}
	return old
}

func (o *oldServers) homeOf(key string) int { return hashing.New(o.Client, o.Addresses)([]byte(key)) }

func (o *oldServers) keyAt(prefix string, server int) string {
	for i := 0; ; i++ {
		if key := fmt.Sprint(prefix, i); o.homeOf(key) == server {
			return key
		}
	}
}

// fill stores what realmemcached's Fill does.
func (o *oldServers) fill(count int) {
	GinkgoHelper()
	commands := make([][]string, len(o.Addresses))
	for i := range count {
		key := fmt.Sprint("item", i)
		commands[o.homeOf(key)] = append(commands[o.homeOf(key)], set(key, realmemcached.Value(key, 100)))
	}
	for server, address := range o.Addresses {
		c := connect(address)
		c.say(commands[server]...)
		Expect(c.Close()).To(Succeed())
	}
}

// ask sends a command to a key's old server, as an old client would.
func (o *oldServers) ask(key, command string) {
	GinkgoHelper()
	c := connect(o.Addresses[o.homeOf(key)])
	defer c.Close()
	c.say(command)
}

// peek reads at a key's old server, on a connection that passes for one of the cache's own and so does not hold Copy back.
func (o *oldServers) peek(key, command string) []string {
	GinkgoHelper()
	c := connect(o.Addresses[o.homeOf(key)])
	defer c.Close()
	c.say(oldserver.Server{Cache: o.Cache}.Ping(strings.TrimPrefix(c.say("version")[0], "VERSION ")))
	return c.say(command)
}

func (o *oldServers) startMembers(count int) []*routerpod.Pod {
	GinkgoHelper()
	members := cache.StartMembers(newest, count)
	for _, member := range members {
		member.Order(func(orders *contract.Orders) { orders.OldAccess = new(o.access) })
	}
	return members
}

// propose makes a cache that is to import the servers, and operates it.
func (o *oldServers) propose(members int) []*routerpod.Pod {
	GinkgoHelper()
	pods := o.startMembers(members)
	cache.Want(pods...)
	cache.Routers = []*routerpod.Pod{router.Start()}
	cache.Import(&table.ImportGoal{OldServers: o.OldServers})
	cache.Operate()
	return pods
}

func (o *oldServers) forward() {
	GinkgoHelper()
	cache.Import(&table.ImportGoal{OldServers: o.OldServers})
	Eventually(func() bool { return cache.Facts().Table != nil && cache.Facts().IsForwarding() }).Should(BeTrue())
	router.Give(cache.Table())
	Eventually(router.Report).Should(HaveField("Router.Unreached", BeEmpty()))
	Eventually(realmemcached.Connect).WithArguments(router.Address()).Should(Succeed())
}

func (o *oldServers) copy() {
	GinkgoHelper()
	cache.Import(&table.ImportGoal{OldServers: o.OldServers, Copies: true})
	Eventually(cache.Table).Should(HaveField("Import.Copied", BeTrue()))
	router.Give(cache.Table())
}

func endImport() {
	GinkgoHelper()
	cache.Import(nil)
	Eventually(cache.Table).Should(HaveField("Import", BeNil()))
	router.Give(cache.Table())
}

func inspection() (found contract.Inspection) {
	if facts := cache.Facts(); facts.Table != nil {
		found = facts.Inspection()
	}
	return found
}

func faultOf(kind contract.ImportFaultKind, text string) OmegaMatcher {
	return HaveField("Fault", And(Not(BeNil()), HaveField("Kind", kind), HaveField("Text", ContainSubstring(text))))
}

var _ = Describe("An import", func() {
	It("fails and loses nothing through both steps, a rollout in each, the way back and the end", func() {
		old := startOld(newest, 3)
		cache.Copies = 2
		members := old.propose(4)
		old.forward()
		load := history.Workload{Address: router.Address, Routed: true, Copies: true, Flushes: true, Seed: 1}.Start()
		roll := func() {
			members = append(members[2:], old.startMembers(2)...)
			cache.Want(members...)
			Eventually(func() string { return cache.Step().Waiting }).Should(BeEmpty())
		}
		roll()
		old.copy()
		roll()
		old.forward()
		old.copy()
		endImport()
		time.Sleep(time.Second)
		seen := load.Stop()
		Expect(seen.Acknowledged()).To(BeNumerically(">", 1000))
		Expect(seen.CheckAllAnswered()).To(Succeed())
		Expect(seen.CheckNothingLost()).To(Succeed())
	})

	It("agrees with old clients, waits while they write, keeps their servers current, and takes no stray item", func() {
		old := startOld(newest, 3)
		old.fill(3000)
		stray := old.keyAt("stray", 0)
		connect(old.Addresses[1]).say(set(stray, "out of date"))
		old.ask("brief", "set brief 7 1000 1\r\n1")
		old.propose(2)
		old.forward()
		c := connect(router.Address())
		Expect(plain.Count(router.Address(), "item", 0, 3000, 100)).To(Equal(3000))
		old.ask("item1", "delete item1")
		Expect(c.say("get item1", "delete item2")).To(Equal([]string{"END", "DELETED"}))
		Expect(old.peek("item2", "get item2")).To(Equal(miss))

		By("holding Copy back for a writer")
		old.ask("late", set("late", "1"))
		cache.Import(&table.ImportGoal{OldServers: old.OldServers, Copies: true})
		Eventually(inspection).Should(HaveField("Writers", ConsistOf("127.0.0.1")))
		Expect(cache.Table().IsCopying()).To(BeFalse())
		old.copy()
		token := strings.Fields(old.peek("late", "gets late")[0])[4]
		Expect(c.say("cas late 0 0 1 "+token+"\r\n2", "delete item3")).To(Equal([]string{"STORED", "DELETED"}))
		Expect(old.peek("late", "get late")).To(Equal(hit("late", "2")))
		Expect(old.peek("item3", "get item3")).To(Equal(miss))
		before := router.Metric(`memcached_router_import_hits_total{source="old`)
		Expect(plain.Count(router.Address(), "item", 0, 3000, 100)).To(Equal(2997))
		Expect(router.Metric(`memcached_router_import_hits_total{source="old`)).To(Equal(before))

		By("going back by itself for a writer that returns")
		old.ask("late", set("late", "3"))
		Eventually(func() bool { return cache.Table().IsCopying() }).Should(BeFalse())
		Eventually(c.say).WithArguments("get late").Should(Equal(hit("late", "3")))

		old.copy()
		endImport()
		Expect(connect(old.Addresses[1]).say("get " + stray)).To(Equal(hit(stray, "out of date")))
		for _, process := range old.processes {
			Expect(process.Kill()).To(Succeed())
		}
		Expect(plain.Count(router.Address(), "item", 0, 3000, 100)).To(Equal(2997))
		Expect(c.say("get "+stray, "mg brief f t")).To(HaveExactElements("END", MatchRegexp(`^HD f7 t9\d\d$`)))
	})

	DescribeTable("answers as a bare memcached does, in both steps and after them", func(program func() string, args []string, plays []play) {
		bare := startBare(newest)
		connect(bare).say(slices.Repeat([]string{set("first", "1")}, 1000)...)
		old := startOld(program(), 2, args...)
		old.access = contract.OldAccess{Username: "app", Password: "secret"}
		old.propose(2)
		old.forward()
		compareWith(bare, "in Forward", false, plays...)
		old.copy()
		compareWith(bare, "in Copy", false, plays...)
		if len(args) == 0 {
			endImport()
			compareWith(bare, "after the end", false, plays...)
		}
	},
		Entry("from the newest", realmemcached.Newest, nil, []play{playText, playMeta, playPackets}),
		Entry("from 1.6.9", realmemcached.CrossVersion, realmemcached.OldestImported, nil, []play{playText, playPlainPackets}),
		Entry("from one with SASL", realmemcached.CrossVersion, realmemcached.OldestImported, []string{"--enable-sasl"}, []play{playText, playPackets}),
	)

	DescribeTable("sees an old client whose value is too large, and its server survives", func(program func() string) {
		// Whether a server would crash depends on where its memory happens to lie.
		old := startOld(program(), 8)
		old.propose(1)
		old.forward()
		for _, address := range old.Addresses {
			Eventually(plain.Stat).WithArguments(address, "log_watchers").Should(BeEquivalentTo(1))
			Expect(connect(address).say("ms large 2000000\r\n" + strings.Repeat("v", 2_000_000))).To(ConsistOf(ContainSubstring("too large")))
		}
		Eventually(inspection).Should(HaveField("Writers", Not(BeEmpty())))
		for _, address := range old.Addresses {
			Expect(plain.Ping(address)).To(Succeed())
		}
	},
		Entry("with the newest", realmemcached.Newest),
		Entry("with the oldest", func() string { return realmemcached.Programs()[0] }),
	)

	It("knows its own connections at a full server that evicts nothing", func() {
		old := startOld(newest, 1, "--disable-evictions", "--memory-limit=2")
		// These take the memory that a store of the ping's key would need.
		var fill []string
		for i := range 30_000 {
			fill = append(fill, set(fmt.Sprintf("%027d", i), ""))
		}
		direct := connect(old.Addresses[0])
		Expect(direct.say(fill...)).To(ContainElement(ContainSubstring("out of memory")))
		Expect(direct.Close()).To(Succeed())
		old.propose(1)
		old.forward()
		Expect(connect(router.Address()).say("get missing")).To(Equal(miss))
		Eventually(inspection).Should(HaveField("Quiet", true))
		Consistently(func() []string {
			connect(router.Address()).say("get missing")
			return inspection().Writers
		}, 5*time.Second, 200*time.Millisecond).Should(BeEmpty())
	})

	It("fills from reads where a server cannot list its keys", func() {
		old := startOld(newest, 2, "--disable-dumping", "--disable-watch")
		old.fill(200)
		old.propose(1)
		old.forward()
		old.copy()
		Expect(cache.Table().Import.Unlisted).To(Equal([]int{0, 1}))
		Expect(inspection().Unwatched).To(Equal([]int{0, 1}))
		Expect(plain.Count(router.Address(), "item", 0, 100, 100)).To(Equal(100))
		Expect(router.Metric(`memcached_router_import_hits_total{source="old`)).To(BeEquivalentTo(100))
		Eventually(connectTo(cache.Member(0)).say).WithArguments("mg item99").Should(Equal([]string{"HD"}))
		endImport()
		Expect(plain.Count(router.Address(), "item", 0, 200, 100)).To(Equal(100))
	})

	It("costs only an old server's own keys while it hangs, is down or has restarted", func() {
		old := startOld(newest, 2)
		old.propose(1)
		old.forward()
		old.copy()
		c, well := connect(router.Address()), old.keyAt("well", 0)
		lock, replaced, loggedOut := old.keyAt("lock", 1), old.keyAt("replaced", 1), old.keyAt("session", 1)
		c.say(set(well, "1"), set(lock, "holder"), set(replaced, "1"), set(loggedOut, "1"))

		Expect(old.processes[1].Signal(syscall.SIGSTOP)).To(Succeed())
		Expect(c.say("add " + lock + " 0 0 5\r\nother")).To(Equal([]string{"NOT_STORED"}))
		Expect(c.say(set(replaced, "2"))).To(Equal([]string{"NOT_STORED"}))
		c.say("delete " + loggedOut)
		Expect(c.say("incr "+well+" 1", "get "+replaced+" "+loggedOut)).To(Equal([]string{"2", "END"}))
		Eventually(cache.Member(0).Replica).Should(HaveField("Import.Down", ConsistOf(1)))
		Expect(old.processes[1].Signal(syscall.SIGCONT)).To(Succeed())
		Eventually(c.say).WithArguments("get " + lock).Should(Equal(hit(lock, "holder")))
		Eventually(old.peek).WithArguments(replaced, "get "+replaced+" "+loggedOut).Should(Equal(miss))

		Expect(old.processes[1].Kill()).To(Succeed())
		Eventually(cache.Member(0).Replica).Should(HaveField("Import.Fault", And(Not(BeNil()), HaveField("Kind", contract.Unreachable))))
		Expect(c.say("incr "+well+" 1", set(replaced, "3"))).To(Equal([]string{"3", "NOT_STORED"}))
		realmemcached.Start(newest, old.ports[1], fmt.Sprint("--port=", old.ports[1]))
		Eventually(c.say).WithArguments(set(replaced, "4")).Should(Equal([]string{"STORED"}))
		Expect(old.peek(replaced, "get "+replaced)).To(Equal(hit(replaced, "4")))
	})

	It("names the hashing that fits, and serves nothing until it is given", func() {
		old := startOld(newest, 3)
		old.Client = "pymemcache"
		old.fill(1000)
		old.Client = "dalli"
		old.propose(1)
		Eventually(inspection).Should(faultOf(contract.WrongHashing, "one that does: pymemcache"))
		Expect(cache.Table().Placement.Size).To(BeZero())
		old.Client = "pymemcache"
		old.forward()
		Expect(plain.Count(router.Address(), "item", 0, 1000, 100)).To(Equal(1000))
	})

	It("finds a wrong hashing once empty servers have filled, and copies before an early end", func() {
		old := startOld(newest, 3)
		old.Client = "dalli"
		old.propose(1)
		old.forward()
		old.Client = "gomemcache"
		old.fill(1000)
		Eventually(inspection).Should(faultOf(contract.WrongHashing, "gomemcache"))

		old.forward()
		Eventually(cache.Table).Should(HaveField("Import.Client", "gomemcache"))
		cache.Import(&table.ImportGoal{OldServers: old.OldServers, Copies: true})
		Eventually(cache.Table).Should(HaveField("Import.AwaitsCopy", BeTrue()))
		endImport()
		Expect(plain.Count(router.Address(), "item", 0, 1000, 100)).To(Equal(1000))
	})

	It("refuses the cache's own address, and leaves its items", func() {
		serve(1)
		c := connect(router.Address())
		c.say(set("a", "1"))
		cache.Import(&table.ImportGoal{OldServers: table.OldServers{Cache: "uid", Addresses: []string{router.Address()}}})
		cache.Operate()
		Eventually(inspection).Should(faultOf(contract.ImportsItself, "spec.import.servers"))
		Expect(c.say("get a")).To(Equal(hit("a", "1")))
	})

	It("gets in with TLS and a login, and says which of them is wrong", func() {
		authority, dir := pki.NewAuthority(), GinkgoT().TempDir()
		files := authority.Issue("old").Secret()
		files["logins"] = []byte("app:secret\n")
		for name, content := range files {
			Expect(os.WriteFile(filepath.Join(dir, name), content, 0o600)).To(Succeed())
		}
		old := startOld(newest, 1, "--enable-ssl", "--auth-file="+dir+"/logins", "--extended=ssl_chain_cert="+dir+"/tls.crt,ssl_key="+dir+"/tls.key")
		realmemcached.Access{TLS: authority.ClientConfig("old", nil), Login: "app secret"}.Fill(old.Addresses[0], "item", 300, 100_000)
		member := old.propose(1)[0]
		try := func(access contract.OldAccess) {
			member.Order(func(orders *contract.Orders) { orders.OldAccess = &access })
		}
		Eventually(inspection).Should(faultOf(contract.Unreachable, "spec.import.tls"))
		access := contract.OldAccess{TLS: true, ServerName: "old"}
		try(access)
		Eventually(inspection).Should(faultOf(contract.Unreachable, "unknown authority"))
		access.CA, access.Username, access.Password = authority.PEM(), "app", "mistaken"
		try(access)
		Eventually(inspection).Should(faultOf(contract.LoginRefused, "spec.import.auth.secretName"))
		access.Password = "secret"
		try(access)
		old.forward()
		old.copy()
		endImport()
		Expect(plain.Count(router.Address(), "item", 0, 300, 100_000)).To(Equal(300))
		Expect(string(member.Log.Contents())).NotTo(Or(ContainSubstring("mistaken"), ContainSubstring("item1")))
	})

	It("refuses a key that 1.6.9 cannot be told in text, whose value stays a value", realmemcached.CrossVersion, func() {
		old := startOld(realmemcached.OldestImported(), 1)
		old.propose(1)
		old.forward()
		c := connect(router.Address())
		c.say(set("a", "1"))
		Expect(connect(router.Address()).call(packet{Opcode: 0x01, Extras: string(make([]byte, 8)), Key: "two words", Value: "flush_all"}).Status).NotTo(BeZero())
		Expect(c.say("get a")).To(Equal(hit("a", "1")))
	})

	It("says that a SASL login is wrong", realmemcached.CrossVersion, func() {
		old := startOld(realmemcached.OldestImported(), 1, "--enable-sasl")
		old.access = contract.OldAccess{Username: "app", Password: "mistaken"}
		old.propose(1)
		Eventually(inspection).Should(faultOf(contract.LoginRefused, "refuses the login"))
	})
})
