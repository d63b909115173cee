//go:build e2e

package olm_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"os/exec"
	"regexp"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

var forwarding = regexp.MustCompile(`127\.0\.0\.1:\d+`)

// target is a pod or a Service, as kubectl names it.
type target struct{ namespace, name string }

// ask sends a request through a port-forward, since the suite may run outside the cluster.
func ask(to target, request string) string {
	GinkgoHelper()
	ctx, stop := context.WithTimeout(context.Background(), time.Minute)
	forward, output := exec.CommandContext(ctx, "kubectl", "port-forward", "--namespace", to.namespace, to.name, ":11211"), gbytes.NewBuffer()
	forward.Stdout, forward.Stderr = output, GinkgoWriter
	Expect(forward.Start()).To(Succeed())
	defer func() {
		stop()
		_ = forward.Wait()
	}()
	Eventually(output, time.Minute).Should(gbytes.Say(`Forwarding from 127.* ->`))

	conn, err := new(net.Dialer).DialContext(ctx, "tcp", string(forwarding.Find(output.Contents())))
	Expect(err).NotTo(HaveOccurred())
	defer conn.Close()
	Expect(fmt.Fprint(conn, request+"quit\r\n")).To(BeNumerically(">", 0))
	reply, err := io.ReadAll(conn)
	Expect(err).NotTo(HaveOccurred())
	return string(reply)
}
