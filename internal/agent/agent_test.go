package agent_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"debug/buildinfo"
	"debug/elf"
	"net"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/pki"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

func TestAgent(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	RunSpecs(t, "Agent", realmemcached.Linux)
}

var shipped string

var _ = BeforeSuite(func() { agentpod.Program, shipped = agentpod.Build(true), agentpod.Build(false) })

var _ = Describe("The agent's program", func() {
	It("is static, has nothing of Kubernetes, and installs itself", func(ctx context.Context) {
		installed := filepath.Join(GinkgoT().TempDir(), "agent")
		Expect(exec.CommandContext(ctx, shipped, "install", installed).Run()).To(Succeed())
		Expect(exec.CommandContext(ctx, installed, "--version").Output()).To(ContainSubstring("memcached-agent"))
		program, err := elf.Open(installed)
		Expect(err).NotTo(HaveOccurred())
		defer program.Close()
		Expect(program.ImportedLibraries()).To(BeEmpty())
		Expect(buildinfo.ReadFile(installed)).To(HaveField("Deps", HaveEach(HaveField("Path", Not(ContainSubstring("k8s.io"))))))
	})
})

var _ = realmemcached.DescribeEach("The agent", func(program string) {
	var plain realmemcached.Access
	var pod *agentpod.Pod

	BeforeEach(func() { pod = agentpod.New(program) })
	serving := func(access realmemcached.Access) {
		GinkgoHelper()
		Eventually(access.Ping).WithArguments(pod.Address()).Should(Succeed())
	}

	It("passes on SIGTERM, and memcached's status", func() {
		pod.Start()
		serving(plain)
		Eventually(pod.Terminate()).Should(gexec.Exit(0))
	})

	It("passes on the status of a memcached that was killed", func() {
		pod.Start()
		serving(plain)
		Expect(syscall.Kill(int(plain.Stat(pod.Address(), "pid")), syscall.SIGKILL)).To(Succeed())
		Eventually(pod.Session).Should(gexec.Exit(137))
	})

	It("passes on the log and the status of a memcached that will not start", func() {
		pod.Settings.ExtraArgs = []string{"-o", "nonsense"}
		Eventually(pod.Start().Session).Should(gexec.Exit(1))
		Expect(string(pod.Log.Contents())).To(HaveSuffix("nonsense\"\n"))
	})

	It("serves metrics while memcached is at its connection limit", func(ctx context.Context) {
		pod.Settings.MaxConnections = 40
		// The agent keeps its connection, but it has to get one first.
		Eventually(pod.Start().Metrics).Should(ContainSubstring("memcached_up 1"))
		for range 60 {
			conn, err := plain.Dial(ctx, "tcp", pod.Address())
			Expect(err).NotTo(HaveOccurred())
			DeferCleanup(conn.Close)
		}
		Eventually(pod.Metrics).Should(And(ContainSubstring("memcached_up 1"), MatchRegexp(`memcached_connections_rejected_total [1-9]`)))
	})

	Describe("with TLS, client certificates and a login", func() {
		var authority, clients, server *pki.Identity
		var access realmemcached.Access
		served := func() ([]byte, error) {
			certificate, err := access.ServedCertificate(pod.Address())
			if err != nil {
				return nil, err
			}
			return certificate.Raw, nil
		}
		as := func(client *pki.Identity, login string) realmemcached.Access {
			return realmemcached.Access{TLS: authority.ClientConfig("cache", client), Login: login}
		}

		BeforeEach(func() {
			authority, clients = pki.NewAuthority(), pki.NewAuthority()
			server = authority.Issue("cache")
			access = as(clients.Issue(), "app first-secret")
			pod.Config.TLSDir = pod.Mount("tls", server.Secret())
			pod.Config.ClientCADir = pod.Mount("client-ca", pki.Bundle(clients))
			pod.Config.AuthDir = pod.Mount("auth", pki.Login("app", "first-secret"))
			pod.Config.PasswordOverlap = 4 * time.Second
		})
		start := func() {
			pod.Start()
			serving(access)
			access.Fill(pod.Address(), "kept", 10, 10)
		}
		expectUnharmed := func() {
			GinkgoHelper()
			Expect(access.Count(pod.Address(), "kept", 0, 10, 10)).To(Equal(10))
			Expect(pod.Metrics()).To(ContainSubstring("memcached_up 1"))
			Expect(string(pod.Log.Contents())).NotTo(Or(ContainSubstring("-secret"), ContainSubstring("PRIVATE KEY")))
		}

		It("refuses all who lack one of them", func() {
			start()
			for name, refused := range map[string]realmemcached.Access{
				"plaintext":             {Login: access.Login},
				"no certificate":        as(nil, access.Login),
				"a foreign certificate": as(pki.NewAuthority().Issue(), access.Login),
				"no login":              as(clients.Issue(), ""),
				"a wrong password":      as(clients.Issue(), "app wrong"),
			} {
				Expect(refused.Ping(pod.Address())).NotTo(Succeed(), name)
			}
			expectUnharmed()
		})

		It("takes plaintext, still with a login, on the port for that", func() {
			pod.Config.PlaintextPort = int(realmemcached.FreePort())
			start()
			Expect(realmemcached.Access{Login: access.Login}.Ping(pod.At(pod.Config.PlaintextPort))).To(Succeed())
			Expect(plain.Ping(pod.At(pod.Config.PlaintextPort))).NotTo(Succeed())
		})

		It("serves a renewed certificate and trusts a new CA, with no restart", func() {
			start()
			renewed, more := authority.Issue("cache"), pki.NewAuthority()
			pod.Mount("tls", renewed.Secret())
			pod.Mount("client-ca", pki.Bundle(clients, more))
			Eventually(served).Should(Equal(renewed.Certificate.Raw))
			serving(as(more.Issue(), access.Login))
			expectUnharmed()
		})

		It("keeps the old certificate over a broken one, also through a restart, and reports it", func() {
			start()
			weakKey, err := rsa.GenerateKey(rand.Reader, 1024)
			Expect(err).NotTo(HaveOccurred())
			mismatched := server.Secret()
			mismatched["tls.crt"] = authority.Issue("cache").PEM()
			for _, broken := range []struct {
				report string
				data   map[string][]byte
			}{
				{"expired", authority.IssueExpired("cache").Secret()},
				{"refresh_certs", authority.IssueFor(weakKey, "cache").Secret()},
				{"not the private key", mismatched},
			} {
				pod.Mount("tls", broken.data)
				Eventually(pod.Log).Should(gbytes.Say(broken.report))
				Expect(served()).To(Equal(server.Certificate.Raw))
				Expect(pod.Metrics()).To(ContainSubstring(`memcached_agent_secret_valid{secret="tls"} 0`))
				expectUnharmed()
			}
			for _, broken := range []map[string][]byte{mismatched, authority.IssueFor(weakKey, "cache").Secret()} {
				Eventually(pod.Terminate()).Should(gexec.Exit())
				pod.Mount("tls", broken)
				pod.Start()
				Eventually(served).Should(Equal(server.Certificate.Raw))
			}

			pod.Mount("tls", server.Secret())
			Eventually(pod.Metrics).Should(ContainSubstring(`memcached_agent_secret_valid{secret="tls"} 1`))
		})

		It("rotates a password with an overlap, and keeps it over an empty one", func() {
			start()
			old := access
			access.Login = "app second-secret"
			pod.Mount("auth", pki.Login("app", "second-secret"))
			serving(access)
			Expect(old.Ping(pod.Address())).To(Succeed())
			Eventually(old.Ping).WithArguments(pod.Address()).Should(MatchError(ContainSubstring("authentication failure")))

			pod.Mount("auth", pki.Login("app", ""))
			Eventually(pod.Log).Should(gbytes.Say("key password is missing"))
			expectUnharmed()
		})

		It("stays under 20 MiB while it is scraped, with every slab class in use", func() {
			pod.Program = shipped
			start()
			for size := 10; size < 900_000; size += size / 5 {
				access.Fill(pod.Address(), "class", 1, size)
			}
			for range 100 {
				Expect(pod.Metrics()).To(ContainSubstring(`memcached_commands_total{command="set",status="hit"}`))
			}
			AddReportEntry("peak resident MiB", pod.PeakResidentMiB())
			Expect(pod.PeakResidentMiB()).To(BeNumerically("<", 20))
		})
	})

	It("listens on IPv6", func() {
		pod.Config.Host = net.IPv6loopback.String()
		pod.Start()
		serving(plain)
	})
})
