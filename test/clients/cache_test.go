//go:build clients && linux

package clients_test

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/clients"
	"github.com/example/memcached-operator/test/support/pki"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

const size, cachePort, plaintextPort = 2, 11211, 11212

// serviceLag is how long a Service may take to act on a new selector.
const serviceLag = time.Second

var plain realmemcached.Access

func memberName(index int, domain string) string { return fmt.Sprintf("member-%d.%s", index, domain) }

func memberIP(index int) string { return fmt.Sprint("127.0.96.", index+1) }

type cacheSpec struct {
	handover bool
	// certificate turns on TLS, with a plaintext port beside it.
	certificate *pki.Identity
}

// cache plays the operator and the kubelet.
type cache struct {
	cacheSpec
	shared  agentpod.Cache
	members []*member
}

type member struct {
	pod     *agentpod.Pod
	service *service
}

func startCache(spec cacheSpec) *cache {
	GinkgoHelper()
	c := &cache{cacheSpec: spec, shared: agentpod.NewCache()}
	for index := range size {
		m := &member{c.newPod(), newService(memberIP(index))}
		if c.handover {
			m.pod.Assign(contract.Assignment{HandOver: true})
		}
		m.pod.Start()
		m.serve()
		c.members = append(c.members, m)
	}
	return c
}

func (c *cache) newPod() *agentpod.Pod {
	var pod *agentpod.Pod
	if c.handover {
		pod = c.shared.Pod(realmemcached.Newest())
	} else {
		pod = agentpod.New(realmemcached.Newest())
	}
	if c.certificate != nil {
		pod.Config.TLSDir, pod.Config.PlaintextPort = pod.Mount("tls", c.certificate.Secret()), int(realmemcached.FreePort())
	}
	return pod
}

func (c *cache) binding() clients.Binding {
	var servers []string
	for index := range size {
		servers = append(servers, fmt.Sprint(memberName(index, sessionsDomain), ":", cachePort))
	}
	binding := clients.Binding{"servers": []byte(strings.Join(servers, ","))}
	if c.certificate != nil {
		binding["certificates"], binding["plaintextPort"] = c.certificate.Secret()["ca.crt"], []byte(strconv.Itoa(plaintextPort))
	}
	return binding
}

// roll replaces each member's pod in turn.
func (c *cache) roll() {
	GinkgoHelper()
	for _, m := range c.members {
		old := m.pod
		m.pod = c.newPod()
		if c.handover {
			m.pod.StartSpare()
		} else {
			m.pod.Start()
		}
		m.service.refuse()
		old.Terminate()
		if c.handover {
			m.pod.Tell(old.AsPredecessor())
		}
		Eventually(old.Session).Should(gexec.Exit())
		time.Sleep(serviceLag)
		m.serve()
	}
}

// serve points the member's Service at its pod, once that answers.
func (m *member) serve() {
	GinkgoHelper()
	Eventually(plain.Ping).WithArguments(m.plaintextAddress()).Should(Succeed())
	m.service.forward(cachePort, m.pod.Address())
	if m.pod.Config.PlaintextPort != 0 {
		m.service.forward(plaintextPort, m.plaintextAddress())
	}
}

// cutOff refuses new connections, and ends the open ones. The pod keeps its items.
func (m *member) cutOff() {
	m.service.refuse()
	m.service.disconnect()
}

func (m *member) plaintextAddress() string {
	return m.pod.At(cmp.Or(m.pod.Config.PlaintextPort, m.pod.Config.Port))
}

func (m *member) items() int64 {
	GinkgoHelper()
	return plain.Stat(m.plaintextAddress(), "curr_items")
}
