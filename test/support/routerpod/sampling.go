package routerpod

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/control"
	"github.com/example/memcached-operator/internal/sizing"
	"github.com/example/memcached-operator/internal/traffic"
)

func call[Answer any](pod *Pod, protocol string, question []byte) (answer Answer) {
	GinkgoHelper()
	conn, err := control.Dial(context.Background(), pod.keys, pod.At(contract.ControlPort), protocol, time.Second)
	Expect(err).NotTo(HaveOccurred())
	defer conn.Close()
	Expect(conn.Write(question)).To(Equal(len(question)))
	Expect(json.NewDecoder(conn).Decode(&answer)).To(Succeed())
	return answer
}

// Top merges those of all routers, as the plugin does.
func (c *Cache) Top(grouping traffic.Grouping) traffic.Top {
	GinkgoHelper()
	question, err := json.Marshal(grouping)
	Expect(err).NotTo(HaveOccurred())
	var tops []traffic.Top
	for _, router := range c.Routers {
		tops = append(tops, call[traffic.Top](router, traffic.Protocol, question))
	}
	return traffic.Merge(tops)
}

// Curve is what the plugin would get.
func (c *Cache) Curve() sizing.Curve {
	GinkgoHelper()
	sizer, _ := c.Table().Sizer()
	return call[sizing.Curve](c.servers[slices.IndexFunc(c.servers, func(pod *Pod) bool { return pod.UID() == sizer.Pod })], sizing.CurveProtocol, nil)
}
