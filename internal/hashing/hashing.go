// Package hashing finds the server that a memcached client keeps a key on, while all of its servers answer. Each way
// is that of a client on its default settings, with servers of equal weight.
package hashing

import (
	"hash/crc32"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/facette/natsort"
	"github.com/twmb/murmur3"

	"github.com/example/memcached-operator/internal/table"
)

const defaultPort = "11211"

// Home returns the index of a key's server. It is safe for concurrent use.
type Home func(key []byte) int

var byClient = map[string]func(addresses []string) Home{
	"dalli":                        dalli,
	"gomemcache":                   modulo(crc32.ChecksumIEEE),
	"libmemcached-ketama":          ketama,
	"libmemcached-ketama-weighted": weightedKetama,
	"loki":                         jump,
	"memjs":                        modulo(func(key []byte) uint32 { return uint32(max(javaHash(key), -javaHash(key))) }),
	"mimir":                        jump,
	"node-memcached":               nodeHashRing,
	"php-memcache":                 phpMemcache,
	"php-memcached":                modulo(oneAtATime),
	"pylibmc":                      modulo(oneAtATime),
	"pymemcache":                   rendezvous,
	"python-memcached":             modulo(func(key []byte) uint32 { return max(1, crc32.ChecksumIEEE(key)>>16&0x7fff) }),
	"spymemcached":                 modulo(func(key []byte) uint32 { return uint32(javaHash(key)) }),
}

// Clients are the names that New knows, sorted.
func Clients() []string { return slices.Sorted(maps.Keys(byClient)) }

// New returns nil for a client that it does not know. One server needs none.
func New(client string, addresses []string) Home {
	switch spread := byClient[client]; {
	case len(addresses) == 1:
		return func([]byte) int { return 0 }
	case spread != nil && len(addresses) > 1:
		return spread(addresses)
	}
	return nil
}

// SplitAddress takes a host, with or without a port.
func SplitAddress(address string) (host, port string) {
	if host, port, err := net.SplitHostPort(address); err == nil {
		return host, port
	}
	return strings.Trim(address, "[]"), defaultPort
}

func withPort(address string) string {
	host, port := SplitAddress(address)
	return host + ":" + port
}

func modulo(hash func(key []byte) uint32) func([]string) Home {
	return func(addresses []string) Home {
		return func(key []byte) int { return int(int64(hash(key)) % int64(len(addresses))) }
	}
}

// oneAtATime is Jenkins's hash, over C's signed characters.
func oneAtATime(key []byte) (hash uint32) {
	for _, char := range key {
		hash += uint32(int8(char)) //nolint:gosec // The sign is meant to spread.
		hash += hash << 10
		hash ^= hash >> 6
	}
	hash += hash << 3
	hash ^= hash >> 11
	return hash + hash<<15
}

func javaHash(key []byte) (hash int32) {
	for _, unit := range utf16.Encode([]rune(string(key))) {
		hash = 31*hash + int32(unit)
	}
	return hash
}

// rendezvous takes the key for a Python string, of whose characters it hashes the lowest byte.
func rendezvous(addresses []string) Home {
	names := make([]string, len(addresses))
	for i, address := range addresses {
		names[i] = withPort(address)
	}
	return func(key []byte) (home int) {
		var best uint32
		text := make([]byte, 0, 512)
		for i, name := range names {
			text = append(append(text[:0], name...), '-')
			for _, char := range string(key) {
				text = append(text, byte(char)) //nolint:gosec // The rest is meant to go.
			}
			if score := murmur3.Sum32(text); i == 0 || score > best || score == best && name > names[home] {
				home, best = i, score
			}
		}
		return home
	}
}

// jump sorts the servers first, with the numbers in their names by value. The hash is the one that members have.
func jump(addresses []string) Home {
	sorted, indexes := slices.Clone(addresses), make([]int, len(addresses))
	natsort.Sort(sorted)
	for i, address := range sorted {
		indexes[i] = slices.Index(addresses, address)
	}
	return func(key []byte) int { return indexes[table.Placement{Size: len(indexes)}.Home(table.Hash(key))] }
}

func numbered(name, separator string, number int) []byte {
	return strconv.AppendInt([]byte(name+separator), int64(number), 10)
}
