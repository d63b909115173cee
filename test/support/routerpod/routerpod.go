// Package routerpod runs a routed cache on loopback: real routers, agents and memcached, with the test as the manager.
package routerpod

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/control"
	"github.com/example/memcached-operator/internal/table"
	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

// Program is the router that pods run. A suite sets it, and agentpod.Program, from agentpod.BuildCommand.
var Program string

// Pod is a router or a member, with the manager's connection to it.
type Pod struct {
	*agentpod.Pod
	// Router is the command line of a router, and nil in a member.
	Router *contract.RouterConfig
	// Zone is where it runs, from its start. Each pod has a node of its own.
	Zone string

	keys   contract.Keys
	orders contract.Outbox[contract.Orders]
	mutex  sync.Mutex
	report contract.Report
	hangUp func()
	// exited is closed when the container has ended.
	exited  <-chan struct{}
	adopter *Pod
}

func (c *Cache) newPod(memcachedProgram string) (*Pod, contract.PodDirs) {
	pod := &Pod{Pod: agentpod.New(memcachedProgram), keys: c.Keys}
	// Each pod has an address of its own, and these are below the ports that connections are given.
	pod.Config.Port, pod.Config.MetricsPort = 21211, 21212
	pod.Order(func(orders *contract.Orders) { orders.UID = pod.UID() })
	return pod, contract.PodDirs{
		PodDir: pod.Mount("pod", map[string][]byte{contract.UIDFile: []byte(pod.UID())}), KeysDir: pod.Mount("keys", c.Keys), StateDir: pod.Volume("state"),
	}
}

// NewMember returns a member's pod, which has not started.
func (c *Cache) NewMember(memcachedProgram string) *Pod {
	pod, dirs := c.newPod(memcachedProgram)
	pod.Config.Routed.PodDirs, pod.Config.Routed.TLS, pod.Settings.Threads = dirs, c.TLS, 2
	return pod
}

// NewRouter returns a router's pod, which has not started.
func (c *Cache) NewRouter() *Pod {
	pod, dirs := c.newPod("")
	config := contract.DefaultRouterConfig()
	config.Host, config.Port, config.MetricsPort, config.PodDirs = pod.Config.Host, pod.Config.Port, pod.Config.MetricsPort, dirs
	pod.Program, pod.Router = Program, &config
	return pod
}

// Start starts the pod's container, or starts it again, and connects to it as the manager.
func (p *Pod) Start() *Pod {
	GinkgoHelper()
	p.StartAlone()
	p.Order(func(orders *contract.Orders) { orders.Zone = p.Zone })
	ctx, stop := context.WithCancel(context.Background())
	DeferCleanup(stop)
	if p.hangUp != nil {
		p.hangUp()
	}
	p.hangUp = stop
	p.setReport(contract.Report{})
	go func() {
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			if conn, err := control.Dial(ctx, p.keys, p.At(contract.ControlPort), contract.ControlProtocol, time.Second); err == nil {
				_ = contract.Exchange(ctx, conn, &p.orders, func(report contract.Report) error {
					p.setReport(report)
					return nil
				})
				if ctx.Err() == nil {
					p.setReport(contract.Report{})
				}
			}
		}
	}()
	Eventually(p.Report).Should(HaveField("UID", p.UID()))
	return p
}

// StartAlone is Start with no manager.
func (p *Pod) StartAlone() {
	GinkgoHelper()
	if p.Router != nil {
		p.Run(p.Router.Args())
	} else {
		p.Pod.Start()
	}
	p.mutex.Lock()
	p.exited = p.Exited
	p.mutex.Unlock()
	Eventually(realmemcached.Connect).WithArguments(p.At(contract.ControlPort)).Should(Succeed())
}

// Crash kills the pod's container.
func (p *Pod) Crash() {
	GinkgoHelper()
	p.Kill().Wait(time.Minute)
	Eventually(realmemcached.Connect).WithArguments(p.Address()).ShouldNot(Succeed())
}

func (p *Pod) hasEnded() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *Pod) setReport(report contract.Report) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.report = report
}

// Report is the pod's latest.
func (p *Pod) Report() contract.Report {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.report
}

// Order changes the pod's orders.
func (p *Pod) Order(change func(*contract.Orders)) {
	p.orders.Update(change)
}

// Give sends the pod a table, and waits until it has taken it up.
func (p *Pod) Give(next *table.Table) {
	GinkgoHelper()
	p.Order(func(orders *contract.Orders) { orders.Table = next.Encode() })
	if p.Router != nil {
		Eventually(p.Report).Should(HaveField("Router.Epoch", BeNumerically(">=", next.Epoch)))
	} else {
		Eventually(p.Replica).Should(HaveField("Epoch", BeNumerically(">=", next.Epoch)))
	}
}

// Replica is what was last reported of a member's memcached.
func (p *Pod) Replica() (own contract.ReplicaReport) {
	replicas := p.Speaker().Report().Replicas
	if at := slices.IndexFunc(replicas, func(replica contract.ReplicaReport) bool { return replica.Pod == p.UID() }); at >= 0 {
		own = replicas[at]
	}
	return own
}

// Adopt has the member's agent speak for the memcached of others, as in an update from 0.2.0.
func (p *Pod) Adopt(others ...*Pod) {
	GinkgoHelper()
	for _, old := range others {
		old.adopter = p
		p.Order(func(orders *contract.Orders) {
			orders.Adopt = append(orders.Adopt, contract.Adoptee{UID: old.UID(), IP: old.Config.Host})
		})
		Eventually(old.Replica).Should(HaveField("Run", Not(BeZero())))
	}
}

// Speaker is the pod that has adopted this one, or else itself.
func (p *Pod) Speaker() *Pod { return cmp.Or(p.adopter, p) }

// Greeting is what the member tells a router.
func (p *Pod) Greeting() contract.Greeting {
	GinkgoHelper()
	conn, err := control.Dial(context.Background(), p.keys, p.At(contract.ControlPort), contract.GreetingProtocol, time.Second)
	Expect(err).NotTo(HaveOccurred())
	greeting, err := control.Greet(context.Background(), conn, p.UID())
	Expect(err).NotTo(HaveOccurred())
	return greeting
}

// Access gets into the member's memcached, as a router does.
func (p *Pod) Access() realmemcached.Access {
	GinkgoHelper()
	greeting := p.Greeting()
	username, password := greeting.Login(p.keys[contract.CurrentKey])
	access := realmemcached.Access{Login: username + " " + password}
	if greeting.TLS {
		access.TLS = &tls.Config{InsecureSkipVerify: true}
	}
	return access
}

// Freeze stops the member's memcached, or the router, until thaw is called.
func (p *Pod) Freeze() (thaw func()) {
	GinkgoHelper()
	if p.Router == nil {
		return freeze(int(p.Access().Stat(p.Address(), "pid")))
	}
	return freeze(p.Command.Process.Pid)
}

// FreezeAgent stops the member's agent, and leaves its memcached running.
func (p *Pod) FreezeAgent() (thaw func()) {
	GinkgoHelper()
	return freeze(p.Command.Process.Pid)
}

func freeze(pid int) (thaw func()) {
	GinkgoHelper()
	Expect(syscall.Kill(pid, syscall.SIGSTOP)).To(Succeed())
	Eventually(func() bool {
		threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
		for _, thread := range threads {
			if stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/stat", pid, thread.Name())); !strings.Contains(string(stat), ") T ") {
				return false
			}
		}
		return true
	}).Should(BeTrue(), "every thread has stopped")
	return func() { Expect(syscall.Kill(pid, syscall.SIGCONT)).To(Succeed()) }
}

// Metric adds up the pod's series whose name and labels start with a prefix. There must be one.
func (p *Pod) Metric(prefix string) (sum float64) {
	GinkgoHelper()
	text, err := p.Metrics()
	Expect(err).NotTo(HaveOccurred())
	Expect(text).To(ContainSubstring("\n" + prefix))
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, prefix) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			Expect(err).NotTo(HaveOccurred())
			sum += value
		}
	}
	return sum
}
