//go:build bench

package bench_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/pki"
	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

const benchMembers = 3

// target is something that clients talk to, and the processes whose work is counted.
type target struct {
	name, address string
	pid           int
	// agents are those of a router's members.
	agents []int
	tls    *tls.Config
}

func startMemcached(name string, args ...string) target {
	port := realmemcached.FreePort()
	process := realmemcached.Start(realmemcached.Newest(), port, append(args, fmt.Sprint("--port=", port), "--threads=1", "--conn-limit=4096")...)
	return target{name: name, address: realmemcached.Address(port), pid: process.Pid}
}

func writeConfig(name, content string) string {
	file := filepath.Join(GinkgoT().TempDir(), name)
	Expect(os.WriteFile(file, []byte(content), 0o600)).To(Succeed())
	return file
}

func startTwemproxy(backends []string) target {
	address := realmemcached.Address(realmemcached.FreePort())
	config := writeConfig("twemproxy.yaml", fmt.Sprintf("cache:\n  listen: %s\n  backlog: 1024\n  hash: fnv1a_64\n  distribution: modula\n  timeout: 5000\n  servers:\n  - %s:1\n",
		address, strings.Join(backends, ":1\n  - ")))
	command := exec.CommandContext(context.Background(), "nutcracker", "-c", config, "-o", config+".log", "-a", "127.0.0.1", "-s", fmt.Sprint(realmemcached.FreePort()))
	session, err := gexec.Start(command, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill().Wait() })
	Eventually(realmemcached.Connect, 10*time.Second).WithArguments(address).Should(Succeed())
	return target{name: "twemproxy", address: address, pid: command.Process.Pid}
}

func startMemcachedProxy(backends []string) target {
	config := writeConfig("routes.lua", fmt.Sprintf(`pools{main = {backends = {"%s"}}} routes{default = route_direct{child = "main"}}`, strings.Join(backends, `", "`)))
	return startMemcached("memcached's proxy", "--extended=proxy_config=routelib,proxy_arg="+config)
}

// startRouter has TLS on both hops, or on neither.
func startRouter(secure bool, copies int) target {
	cache := routerpod.NewCache()
	router, started := cache.NewRouter(), target{name: "router"}
	if cache.TLS = secure; secure {
		authority := pki.NewAuthority()
		router.Router.TLSDir = router.Mount("tls", authority.Issue("cache").Secret())
		started.name, started.tls = "router, TLS", authority.ClientConfig("cache", nil)
	}
	if cache.Copies = copies; copies > 1 {
		started.name += fmt.Sprintf(", %d copies", copies)
	}
	router.Router.MaxConnections = 20000
	var members []*routerpod.Pod
	for range benchMembers * copies {
		member := cache.NewMember(realmemcached.Newest())
		member.Settings.Threads = 1
		members = append(members, member.Start())
		started.agents = append(started.agents, member.Command.Process.Pid)
	}
	cache.Serve(members, router)
	started.address, started.pid = router.Address(), router.Command.Process.Pid
	return started
}

func (t target) cpuTime() time.Duration {
	total := cpuTime(t.pid)
	for _, agent := range t.agents {
		total += cpuTime(agent)
	}
	return total
}

// fill stores every key of the workloads.
func (t target) fill() target {
	conn, err := realmemcached.Access{TLS: t.tls}.Dial(context.Background(), "tcp", t.address)
	Expect(err).NotTo(HaveOccurred())
	defer conn.Close()
	for _, w := range []workload{sets("", 100), sets("", 10_000)} {
		for _, request := range w.requests {
			w.exchange(conn, request)
		}
	}
	return t
}

func (w workload) exchange(conn io.ReadWriter, request []byte) time.Duration {
	reply, began := make([]byte, w.replyBytes), time.Now()
	_, err := conn.Write(request)
	if err == nil {
		_, err = io.ReadFull(conn, reply)
	}
	took := time.Since(began)
	Expect(string(reply), err).To(HaveSuffix(w.ending))
	return took
}

func printRow(title string, cells []string) {
	fmt.Printf("| %s | %s |\n", title, strings.Join(cells, " | "))
}

func microseconds(duration time.Duration) float64 {
	return float64(duration) / float64(time.Microsecond)
}

var _ = Describe("The router", Ordered, func() {
	var targets []target
	var workloads []workload
	const direct, twemproxy, ownProxy, ours, copied = 0, 1, 2, 3, 5
	printHeader := func(title string) {
		var names []string
		for _, target := range targets {
			names = append(names, target.name)
		}
		fmt.Println()
		printRow(title, append(names, "router / better peer", "with 2 copies"))
	}

	BeforeAll(func() {
		agentpod.Program, routerpod.Program = agentpod.Build(false), agentpod.BuildCommand("router", false)
		backends := func() (addresses []string) {
			for range benchMembers {
				addresses = append(addresses, startMemcached("").address)
			}
			return addresses
		}
		targets = []target{
			startMemcached("memcached itself").fill(), startTwemproxy(backends()).fill(), startMemcachedProxy(backends()).fill(),
			startRouter(false, 1).fill(), startRouter(true, 1).fill(), startRouter(false, 2).fill(),
		}
		workloads = []workload{gets("get, 100 B", 100, 1), sets("set, 100 B", 100), gets("get, 10 kB", 10_000, 1), sets("set, 10 kB", 10_000), gets("get of 20 keys", 100, 20)}
	})

	DescribeTable("when saturated", func(connections int) {
		printHeader(fmt.Sprintf("CPU µs for a request (thousand requests a second), %d connections", connections))
		var crowds []*crowd
		for _, target := range targets {
			crowds = append(crowds, newCrowd(target, connections))
			defer crowds[len(crowds)-1].leave()
		}
		for _, w := range workloads {
			costs, rates := make([][]float64, len(targets)), make([][]float64, len(targets))
			for round := range 1 + setting("ROUNDS", 5) {
				for i, target := range targets {
					cpu, began := target.cpuTime(), time.Now()
					// The first round only warms up.
					if done := float64(crowds[i].run(w, time.Duration(min(round, 1))*300*time.Millisecond)); round > 0 {
						rates[i] = append(rates[i], done/time.Since(began).Seconds()/1000)
						costs[i] = append(costs[i], microseconds(target.cpuTime()-cpu)/done)
					}
				}
			}
			var cells []string
			for i := range targets {
				cells = append(cells, fmt.Sprintf("%.1f (%.0f)", median(costs[i]), median(rates[i])))
			}
			better := min(median(costs[twemproxy]), median(costs[ownProxy]))
			printRow(w.name, append(cells, fmt.Sprintf("%.2f | %.2f", median(costs[ours])/better, median(costs[copied])/better)))
		}
	}, Entry("by 50 connections", 50), Entry("by 1,000 connections", 1000))

	It("at light load", func() {
		printHeader("Median latency in µs, and what each adds")
		var conns []io.ReadWriteCloser
		for _, target := range targets {
			conn, err := realmemcached.Access{TLS: target.tls}.Dial(context.Background(), "tcp", target.address)
			Expect(err).NotTo(HaveOccurred())
			defer conn.Close()
			conns = append(conns, conn)
		}
		for _, w := range workloads {
			latencies := make([][]time.Duration, len(targets))
			for _, request := range w.requests[:400] {
				for i, conn := range conns {
					time.Sleep(200 * time.Microsecond)
					latencies[i] = append(latencies[i], w.exchange(conn, request))
				}
			}
			added := func(i int) float64 { return microseconds(median(latencies[i]) - median(latencies[direct])) }
			cells := []string{fmt.Sprintf("%.0f", microseconds(median(latencies[direct])))}
			for i := range targets[1:] {
				cells = append(cells, fmt.Sprintf("%+.0f", added(i+1)))
			}
			better := min(added(twemproxy), added(ownProxy))
			printRow(w.name, append(cells, fmt.Sprintf("%.2f | %.2f", added(ours)/better, added(copied)/better)))
		}
	})

	DescribeTable("with 10,000 connections", func(secure bool) {
		fresh := startRouter(secure, 1).fill()
		crowd := newCrowd(fresh, 10_000)
		defer crowd.leave()
		crowd.run(workloads[0], time.Second)
		small := agentpod.PeakResidentMiB(fresh.pid)
		crowd.run(workloads[3], time.Second)
		fmt.Printf("\n%s, 10,000 busy connections: a peak of %.0f MiB with gets of 100 B, and %.0f MiB with sets of 10 kB\n",
			fresh.name, small, agentpod.PeakResidentMiB(fresh.pid))
	}, Entry("in plaintext", false), Entry("with TLS", true))
})
