// Package agentpod runs the real agent and memcached on loopback, with directories in place of a pod's volumes.
package agentpod

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

// Program is the agent that pods run. A suite sets it from Build.
var Program string

// Build compiles the agent, as it is shipped or with the race detector.
func Build(race bool) string {
	GinkgoHelper()
	return BuildCommand("agent", race)
}

// BuildCommand is Build for any program under cmd/.
func BuildCommand(name string, race bool) string {
	GinkgoHelper()
	program, cgo := filepath.Join(GinkgoT().TempDir(), name), "CGO_ENABLED=0"
	if race {
		cgo = "CGO_ENABLED=1"
	}
	build := exec.CommandContext(context.Background(), "go", "build", fmt.Sprint("-race=", race), "-ldflags=-s -w", "-o", program,
		"github.com/example/memcached-operator/cmd/"+name)
	build.Env = append(os.Environ(), cgo)
	output, err := build.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	return program
}

// Pod is an agent with its volumes.
type Pod struct {
	*gexec.Session
	Program  string
	Config   contract.AgentConfig
	Settings memcached.Settings
	// Log has what the agent and memcached wrote.
	Log *gbytes.Buffer

	memcached, dir string
}

var pods atomic.Int32

// New returns a pod that has a loopback address of its own, and has not started.
func New(memcachedProgram string) *Pod {
	number := pods.Add(1)
	pod := &Pod{Program: Program, memcached: memcachedProgram, dir: MemoryDir(), Config: contract.DefaultAgentConfig(), Log: gbytes.NewBuffer(), Settings: memcached.Settings{
		Port: memcached.DefaultPort, MemoryMiB: 64, MaxConnections: 1024, Threads: 4, MaxItemBytes: memcached.MiB,
	}}
	// The process's number keeps suites that run side by side apart.
	pod.Config.Host = fmt.Sprintf("127.%d.%d.%d", 1+os.Getpid()%250, number/250, 1+number%250)
	pod.Config.Port, pod.Config.MetricsPort, pod.Config.RunDir = int(realmemcached.FreePort()), int(realmemcached.FreePort()), pod.Volume("run")
	return pod
}

// MemoryDir returns a directory in memory, which lasts for the spec. MEMORY_DIR says where, if not /dev/shm.
func MemoryDir() string {
	dir, err := os.MkdirTemp(cmp.Or(os.Getenv("MEMORY_DIR"), "/dev/shm"), "agentpod")
	Expect(err).NotTo(HaveOccurred(), "the agent's tests need Linux, with /dev/shm")
	DeferCleanup(os.RemoveAll, dir)
	return dir
}

// Volume returns a directory of the pod.
func (p *Pod) Volume(name string) string {
	dir := filepath.Join(p.dir, name)
	Expect(os.MkdirAll(dir, 0o700)).To(Succeed())
	return dir
}

// Mount sets the files of a volume all at once, as the kubelet does, and returns its path.
func (p *Pod) Mount(name string, files map[string][]byte) string {
	dir := p.Volume(name)
	version, err := os.MkdirTemp(dir, "..version")
	Expect(err).NotTo(HaveOccurred())
	for file, content := range files {
		Expect(os.WriteFile(filepath.Join(version, file), content, 0o600)).To(Succeed())
		Expect(os.Symlink(filepath.Join("..data", file), filepath.Join(dir, file))).To(Or(Succeed(), MatchError(os.ErrExist)))
	}
	Expect(os.Symlink(filepath.Base(version), filepath.Join(dir, "..new"))).To(Succeed())
	Expect(os.Rename(filepath.Join(dir, "..new"), filepath.Join(dir, "..data"))).To(Succeed())
	return dir
}

// Start starts the agent, or starts it again as after a crash. It runs until the spec ends.
func (p *Pod) Start() *Pod {
	GinkgoHelper()
	p.Config.Command = realmemcached.Command(p.memcached, p.Settings.Args()...)
	return p.Run(append([]string{"run"}, p.Config.Args()...))
}

// Run starts the pod's program with any arguments.
func (p *Pod) Run(args []string) *Pod {
	GinkgoHelper()
	command := exec.CommandContext(context.Background(), p.Program, args...)
	output := io.MultiWriter(p.Log, GinkgoWriter)
	session, err := gexec.Start(command, output, output)
	Expect(err).NotTo(HaveOccurred())
	p.Session = session
	DeferCleanup(func() {
		session.Kill().Wait(time.Minute)
		Expect(string(p.Log.Contents())).NotTo(ContainSubstring("DATA RACE"))
	})
	return p
}

// At is the address of one of the pod's ports.
func (p *Pod) At(port int) string {
	return net.JoinHostPort(p.Config.Host, strconv.Itoa(port))
}

// Address is that of the cache port.
func (p *Pod) Address() string {
	return p.At(p.Config.Port)
}

// Metrics scrapes the pod.
func (p *Pod) Metrics() (string, error) {
	return realmemcached.Scrape(p.At(p.Config.MetricsPort))
}

// PeakResidentMiB is the most memory that the agent itself has had.
func (p *Pod) PeakResidentMiB() float64 {
	return PeakResidentMiB(p.Command.Process.Pid)
}

// PeakResidentMiB is the most memory that a process has had.
func PeakResidentMiB(pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	Expect(err).NotTo(HaveOccurred())
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kiB float64
	Expect(fmt.Sscan(rest, &kiB)).To(Equal(1))
	return kiB / 1024
}
