package podlinks_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/example/memcached-operator/internal/control"
	"github.com/example/memcached-operator/internal/controller/podlinks"
	"github.com/example/memcached-operator/internal/podstate"
	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

func TestLinks(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Links", realmemcached.Linux)
}

var _ = It("A pod that accepts a connection and says nothing is told from a proxy that accepts any", func(ctx context.Context) {
	const frozen, proxied = "127.159.0.1", "127.159.0.2"
	var pods []podlinks.Pod
	for _, host := range []string{frozen, proxied} {
		listener, err := control.Listen(ctx, host, 0)
		Expect(err).NotTo(HaveOccurred())
		pods = append(pods, podlinks.Pod{UID: types.UID(host), Address: listener.Addr().String()})
	}
	Expect(control.Listen(ctx, proxied, control.UnusedPort)).Error().NotTo(HaveOccurred())

	links, cache := podlinks.New(ctx, func(types.NamespacedName) {}), types.NamespacedName{Name: "cache"}
	links.Sync(cache, agentpod.NewCache().Keys, pods)
	Eventually(func() map[types.UID]podstate.Silence {
		_, silences := links.Reports(cache)
		return silences
	}, "1m").Should(And(
		HaveKeyWithValue(types.UID(frozen), HaveField("IsProxied", false)), HaveKeyWithValue(types.UID(proxied), HaveField("IsProxied", true))))
})
