//go:build clients && linux

package clients_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os/exec"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/example/memcached-operator/internal/hashing"
	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/test/support/clients"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

// Rings differ by the default port, by names and addresses, and by order. Mimir's sorts 10 after 9.
var serverLists = [][]string{
	{"127.0.97.2:11211", "127.0.97.1:11211"},
	{memberName(1, sessionsDomain) + ":11211", memberName(0, sessionsDomain) + ":11211", "127.0.97.1:11300"},
	{"127.0.97.10:11300", "127.0.97.9:11300", "127.0.97.2:11211", "127.0.97.1:11300", "127.0.97.1:11211", "127.0.97.3:11211", "127.0.97.4:9000"},
}

func startServers(addresses []string) (stop func()) {
	GinkgoHelper()
	var sessions []*gexec.Session
	stop = func() {
		for _, session := range sessions {
			session.Kill().Wait()
		}
	}
	DeferCleanup(stop)
	for _, address := range addresses {
		host, port, _ := net.SplitHostPort(address)
		line := realmemcached.Command(realmemcached.Newest(), "--listen="+host, "--port="+port, "--threads=1", "--extended=no_lru_maintainer")
		session, err := gexec.Start(exec.CommandContext(context.Background(), line[0], line[1:]...), GinkgoWriter, GinkgoWriter)
		Expect(err).NotTo(HaveOccurred())
		sessions = append(sessions, session)
		Eventually(realmemcached.Connect).WithArguments(address).Should(Succeed())
	}
	return stop
}

// randomKeys have up to 81 characters. Only some clients take those beyond ASCII.
func randomKeys(count int, characters []rune) map[string]bool {
	random, keys := rand.New(rand.NewPCG(1, 2)), map[string]bool{}
	for len(keys) < count {
		key := make([]rune, 1+random.IntN([]int{4, 30, 80}[len(keys)%3]))
		for i := range key {
			key[i] = characters[random.IntN(len(characters))]
		}
		keys["k"+string(key)] = true
	}
	return keys
}

var _ = DescribeTable("An import finds every key where it is put by", func(name string) {
	characters := "abcdefghijklmnopqrstuvwxyzABCXYZ0123456789:_-./"
	// The others refuse such a key, or send it in base64.
	if name != "pymemcache" && name != "dalli" && name != "php-memcached" {
		characters += "é€"
	}
	keys := randomKeys(1000, []rune(characters))
	for _, addresses := range serverLists {
		stop := startServers(addresses)
		var store func(key string)
		if name == "mimir" {
			mimir := clients.BuildMimir(addresses).Start(clients.Binding{"servers": nil})
			store = func(key string) { Expect(mimir.Set(key, "1")).To(Succeed()) }
		} else {
			client := startAdapter(name, addresses...)
			store = func(key string) { Expect(client.Do("set", key, "1")).To(Equal("ok"), key) }
		}
		for key := range keys {
			store(key)
		}

		home, held := hashing.New(name, addresses), make([][][]byte, len(addresses))
		var misplaced []string
		for index, address := range addresses {
			server := &memcached.Client{Dial: func(ctx context.Context) (net.Conn, error) { return plain.Dial(ctx, "tcp", address) }}
			Expect(server.Dump(context.Background(), func(item *memcached.DumpedItem) error {
				key := string(item.Key)
				if held[index] = append(held[index], []byte(key)); !keys[key] || home(item.Key) != index {
					misplaced = append(misplaced, key)
				}
				return nil
			})).To(Succeed())
		}
		Expect(misplaced).To(BeEmpty(), fmt.Sprint(len(misplaced), " on ", strings.Join(addresses, ",")))
		Expect(held).To(HaveEach(Not(BeEmpty())))
		Expect(hashing.Fitting(addresses, held)).To(And(ContainElement(name), Not(HaveLen(len(hashing.Clients())))))
		stop()
	}
}, eachAdapter("libmemcached-ketama", "libmemcached-ketama-weighted", "mimir"))
