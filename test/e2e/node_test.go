//go:build e2e && linux

package e2e_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"github.com/example/memcached-operator/test/support/faultproxy"
	. "github.com/example/memcached-operator/test/support/harness"
)

// processIn returns the process of a pod of this suite that has a name. The pod's UID is in its cgroup.
func processIn(pod *corev1.Pod, name string) int {
	GinkgoHelper()
	uid := []byte(pod.UID)
	dirs, err := filepath.Glob("/proc/[0-9]*")
	Expect(err).NotTo(HaveOccurred())
	for _, dir := range dirs {
		cgroup, _ := os.ReadFile(filepath.Join(dir, "cgroup"))
		command, _ := os.ReadFile(filepath.Join(dir, "comm"))
		// systemd writes a UID with underscores.
		if string(command) == name+"\n" && bytes.Contains(bytes.ReplaceAll(cgroup, []byte("_"), []byte("-")), uid) {
			pid, err := strconv.Atoi(filepath.Base(dir))
			Expect(err).NotTo(HaveOccurred())
			return pid
		}
	}
	Fail(fmt.Sprintf("pod %s has no process named %s", pod.Name, name))
	return 0
}

// inNetworkOf runs a command in the network of a process's pod.
func inNetworkOf(pid int, command ...string) string {
	GinkgoHelper()
	return string(Run("nsenter", append([]string{"--target", strconv.Itoa(pid), "--net"}, command...)...))
}

// enterNetworkOf runs a function whose sockets are in the network of a process's pod.
func enterNetworkOf(pid int, open func()) {
	GinkgoHelper()
	network, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", pid))
	Expect(err).NotTo(HaveOccurred())
	defer network.Close()
	entered := make(chan error)
	go func() {
		// The thread is never unlocked, so it ends with this goroutine.
		runtime.LockOSThread()
		err := unix.Setns(int(network.Fd()), unix.CLONE_NEWNET)
		if err == nil {
			open()
		}
		entered <- err
	}()
	Expect(<-entered).To(Succeed())
}

// kubeletAddressIn returns where the probes of a process's pod come from: the third word of "default via ADDRESS".
func kubeletAddressIn(pid int) string {
	GinkgoHelper()
	return strings.Fields(inNetworkOf(pid, "ip", "-4", "route", "show", "default"))[2]
}

// interceptCalls puts a proxy before a pod's handover port, inside the pod's own network, where it ends with the pod.
func interceptCalls(ctx context.Context, pod *corev1.Pod, at faultproxy.Step, fault faultproxy.Fault) (struck func() bool) {
	GinkgoHelper()
	target, pid := net.JoinHostPort(pod.Status.PodIP, "9151"), processIn(pod, "agent")
	probe, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	Expect(err).NotTo(HaveOccurred())
	proxy := probe.LocalAddr().(*net.TCPAddr).IP.String()
	Expect(probe.Close()).To(Succeed())

	var listener net.Listener
	enterNetworkOf(pid, func() { listener, err = new(net.ListenConfig).Listen(ctx, "tcp", ":9152") })
	Expect(err).NotTo(HaveOccurred())
	direct := []string{kubeletAddressIn(pid), proxy}
	for _, manager := range operatorPods() {
		direct = append(direct, cmp.Or(manager.Status.PodIP, proxy))
	}
	inNetworkOf(pid, "iptables", "--table", "nat", "--append", "PREROUTING", "--source", strings.Join(direct, ","), "--jump", "RETURN")
	inNetworkOf(pid, "iptables", "--table", "nat", "--append", "PREROUTING", "--protocol", "tcp", "--dport", "9151", "--jump", "REDIRECT", "--to-ports", "9152")
	return faultproxy.Start(listener, target, at, fault)
}
