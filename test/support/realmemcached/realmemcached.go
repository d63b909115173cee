// Package realmemcached runs real memcached processes on loopback, for tests.
package realmemcached

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// hack/test.sh leaves out the specs with these labels on a host that cannot run them, and says so.
var (
	// CrossVersion marks a spec that needs all of Debian's builds.
	CrossVersion = Label("cross-version")
	// Linux marks a spec that runs the agent, which needs /dev/shm, /proc and all of 127.0.0.0/8.
	Linux = Label("linux")
)

// Programs returns the builds to test against, oldest first.
func Programs() []string {
	GinkgoHelper()
	programs := os.Getenv("MEMCACHED_PROGRAMS")
	Expect(programs).NotTo(BeEmpty(), "MEMCACHED_PROGRAMS is not set: run the tests with make test")
	return strings.Split(programs, ",")
}

// Command is the command line that runs a program as the current user, who may be root.
func Command(program string, args ...string) []string {
	command := []string{program}
	if os.Geteuid() == 0 {
		command = append(command, "--user=root")
	}
	return append(command, args...)
}

// Address is a port's address on loopback.
func Address(port int32) string {
	return net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port)))
}

// Connect fails if nothing accepts a connection at address.
func Connect(address string) error {
	conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(context.Background(), "tcp", address)
	if err != nil {
		return err
	}
	return conn.Close()
}

// Start runs memcached until the spec ends. args must make it listen on port.
func Start(program string, port int32, args ...string) *os.Process {
	GinkgoHelper()
	ctx, stop := context.WithCancel(context.Background())
	line := Command(program, append(args, "--listen=127.0.0.1")...)
	command := exec.CommandContext(ctx, line[0], line[1:]...)
	command.Stderr = GinkgoWriter
	Expect(command.Start()).To(Succeed())
	DeferCleanup(func() {
		stop()
		_ = command.Wait()
	})
	Eventually(Connect, time.Minute, 2*time.Millisecond).WithArguments(Address(port)).Should(Succeed())
	return command.Process
}

// Newest is the latest of the builds.
func Newest() string {
	programs := Programs()
	return programs[len(programs)-1]
}

// OldestImported is memcached 1.6.9. With --enable-sasl it takes the login app, with the password secret.
func OldestImported() string {
	GinkgoHelper()
	program := os.Getenv("OLD_MEMCACHED")
	Expect(program).NotTo(BeEmpty(), "OLD_MEMCACHED is not set: run the tests with make test")
	return program
}

// DescribeEach describes the same specs for each build.
func DescribeEach(text string, body func(program string)) bool {
	return Describe(text, func() {
		// With none, this leaves one empty entry, whose specs fail.
		for program := range strings.SplitSeq(os.Getenv("MEMCACHED_PROGRAMS"), ",") {
			Describe("with "+filepath.Base(filepath.Dir(program)), func() {
				BeforeEach(func() { Programs() })
				body(program)
			})
		}
	})
}
