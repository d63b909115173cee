package contents

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/realmemcached"
)

// Mixed is large values, and then so many small ones that a member of 64Mi has no memory left to read the
// large ones back from extstore.
type Mixed struct {
	Large, LeastBytes, MostBytes, Small int
}

const smallBytes, smallBatch = 300, 2000

func (m Mixed) largeItem(index int) (key, value string) {
	key = fmt.Sprint("large:", index)
	return key, realmemcached.Value(key, m.LeastBytes+rand.New(rand.NewPCG(uint64(index), 0)).IntN(m.MostBytes-m.LeastBytes))
}

// Store goes slowly enough for extstore's writer to keep up.
func (m Mixed) Store(address string) {
	GinkgoHelper()
	var plain realmemcached.Access
	client := plain.Client(address)
	for index := range m.Large {
		key, value := m.largeItem(index)
		Eventually(client.Set).WithArguments(&memcache.Item{Key: key, Value: []byte(value)}).Should(Succeed())
		time.Sleep(10 * time.Millisecond)
	}
	for batch := range m.Small / smallBatch {
		plain.Fill(address, fmt.Sprint("small:", batch, ":"), smallBatch, smallBytes)
		time.Sleep(30 * time.Millisecond)
	}
}

// Listed returns the large values that are there, without reading any.
func (m Mixed) Listed(address string) (indexes []int) {
	GinkgoHelper()
	for index := range m.Large {
		if converse(address, fmt.Sprint("mg large:", index, " u")) == "HD" {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// Read returns how many large and small values it could read. It fails on one that is not whole, or not its own key's.
func (m Mixed) Read(address string) (large, small int) {
	GinkgoHelper()
	var plain realmemcached.Access
	client := plain.Client(address)
	for index := range m.Large {
		key, value := m.largeItem(index)
		item, err := client.Get(key)
		if errors.Is(err, memcache.ErrCacheMiss) {
			continue
		}
		Expect(err).NotTo(HaveOccurred())
		Expect(string(item.Value)).To(Equal(value), "%s has another value than was stored", key)
		large++
	}
	for batch := range m.Small / smallBatch {
		small += plain.Count(address, fmt.Sprint("small:", batch, ":"), 0, smallBatch, smallBytes)
	}
	return large, small
}
