package agentpod

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

// Cache is what the pods of one cache share.
type Cache struct {
	Keys map[string][]byte
	port int
}

// NewKey returns one of the agents' keys.
func NewKey() []byte {
	key := make([]byte, contract.KeyBytes)
	_, _ = rand.Read(key)
	return key
}

// NewCache returns a cache with keys of its own.
func NewCache() Cache {
	return Cache{
		Keys: map[string][]byte{contract.PreviousKey: NewKey(), contract.CurrentKey: NewKey(), contract.NextKey: NewKey()},
		port: int(realmemcached.FreePort()),
	}
}

// Pod returns a pod with handover, which has not started.
func (c Cache) Pod(memcachedProgram string) *Pod {
	pod := New(memcachedProgram)
	pod.Settings.MemoryFile = true
	pod.Config.Handover = contract.HandoverConfig{
		Port: c.port, Timeout: time.Minute, KeysDir: pod.Mount("keys", c.Keys),
		PodDir:    pod.Mount("pod", map[string][]byte{contract.UIDFile: []byte(pod.UID()), contract.AssignmentFile: nil}),
		MemoryDir: pod.Volume("memory"), StateDir: pod.Volume("state"), TerminationLog: filepath.Join(pod.dir, "termination-log"),
	}
	return pod
}

// UID stands for the pod's.
func (p *Pod) UID() string {
	return "uid-" + p.Config.Host
}

// HandoverAddress is where other agents call this one.
func (p *Pod) HandoverAddress() string {
	return p.At(p.Config.Handover.Port)
}

// StartSpare starts the pod, and waits until its probe would pass.
func (p *Pod) StartSpare() *Pod {
	GinkgoHelper()
	Eventually(realmemcached.Connect).WithArguments(p.Start().HandoverAddress()).Should(Succeed())
	return p
}

// AsPredecessor is how the operator lists the pod.
func (p *Pod) AsPredecessor() contract.Predecessor {
	return contract.Predecessor{UID: p.UID(), IP: p.Config.Host, GraceSeconds: 270}
}

// Tell gives the pod a member, as the operator does.
func (p *Pod) Tell(predecessors ...contract.Predecessor) {
	p.Assign(contract.Assignment{HandOver: true, Epoch: 1, Predecessors: predecessors})
}

// Assign sets the pod's assignment.
func (p *Pod) Assign(assignment contract.Assignment) {
	text, err := json.Marshal(assignment)
	Expect(err).NotTo(HaveOccurred())
	p.Mount("pod", map[string][]byte{contract.UIDFile: []byte(p.UID()), contract.AssignmentFile: text})
}

// Outcome is the one in the termination message of a pod that has exited.
func (p *Pod) Outcome() contract.Outcome {
	GinkgoHelper()
	text, err := os.ReadFile(p.Config.Handover.TerminationLog)
	Expect(err).NotTo(HaveOccurred())
	outcome, ok := contract.ParseOutcome(string(text))
	Expect(ok).To(BeTrue(), "%s", text)
	return outcome
}
