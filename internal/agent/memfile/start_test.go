package memfile_test

import (
	"context"
	"fmt"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/agent/child"
	"github.com/example/memcached-operator/internal/agent/memfile"
	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

var _ = realmemcached.DescribeEach("A sealed file", func(program string) {
	starter := func(settings string) memfile.Starter {
		return func(ctx context.Context, extra child.Extra) (*child.Process, error) {
			port := realmemcached.FreePort()
			line := realmemcached.Command(program, append(extra.Args, settings, "--listen=127.0.0.1", fmt.Sprint("--port=", port))...)
			process, err := child.Start(ctx, line, extra.Env, &memcached.Client{Address: realmemcached.Address(port)}, GinkgoWriter, GinkgoWriter)
			if err == nil {
				DeferCleanup(process.Kill)
			}
			return process, err
		}
	}
	var file *memfile.File

	BeforeEach(func(ctx context.Context) {
		var err error
		file, err = memfile.Probe(ctx, filepath.Join(agentpod.MemoryDir(), "items"), starter("--slab-min-size=48"))
		Expect(err).NotTo(HaveOccurred())
		Expect(file.Reserve(nil)).To(Succeed())
		Expect(file.Seal(memfile.State{Now: 100, NextCAS: 1, HashPower: 16}, 0)).To(Succeed())
	})

	It("is loaded with all its pages counted", func(ctx context.Context) {
		process, err := file.Load(ctx, starter("--slab-min-size=48"))
		Expect(err).NotTo(HaveOccurred())
		Expect(process.Admin.Stats(ctx, "slabs")).To(HaveKeyWithValue("total_malloced", fmt.Sprint(64<<20)))
	})

	It("gives an error, not a shrunken cache, where memcached refuses it", func(ctx context.Context) {
		Expect(file.Load(ctx, starter("--slab-min-size=64"))).Error().To(MatchError(memfile.ErrRefused))
	})
})
