package hashing

import (
	"cmp"
	"crypto/md5"  //nolint:gosec // Clients spread keys by it.
	"crypto/sha1" //nolint:gosec // As above.
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"sort"
)

// ring is the points of a consistent hash, in order.
type ring []point

type point struct {
	value  uint32
	server int
}

// newRing asks for so many batches of each server's points.
func newRing(addresses []string, batches int, points func(address string, batch int) []uint32) (r ring) {
	for server, address := range addresses {
		for batch := range batches {
			for _, value := range points(address, batch) {
				r = append(r, point{value, server})
			}
		}
	}
	slices.SortStableFunc(r, func(a, b point) int { return cmp.Compare(a.value, b.value) })
	return r
}

func (r ring) atOrAfter(hash uint32) int {
	return r[sort.Search(len(r), func(i int) bool { return r[i].value >= hash })%len(r)].server
}

func (r ring) atOrBefore(hash uint32) int {
	return r[(sort.Search(len(r), func(i int) bool { return r[i].value > hash })+len(r)-1)%len(r)].server
}

func dalli(addresses []string) Home {
	r := newRing(addresses, 160, func(address string, number int) []uint32 {
		sum := sha1.Sum(numbered(withPort(address), ":", number)) //nolint:gosec // It guards nothing.
		return []uint32{binary.BigEndian.Uint32(sum[:])}
	})
	return func(key []byte) int { return r.atOrBefore(crc32.ChecksumIEEE(key)) }
}

// phpMemcache looks only at evenly spaced places of its ring.
func phpMemcache(addresses []string) Home {
	const places = 1024
	r := newRing(addresses, 160, func(address string, number int) []uint32 {
		return []uint32{crc32.ChecksumIEEE(numbered(withPort(address), "-", number))}
	})
	return func(key []byte) int { return r.atOrAfter(crc32.ChecksumIEEE(key) % places * (math.MaxUint32 / places)) }
}

// ketamaName leaves the default port out.
func ketamaName(address string, number int) []byte {
	if host, port := SplitAddress(address); port == defaultPort {
		return numbered(host, "-", number)
	}
	return numbered(withPort(address), "-", number)
}

func ketama(addresses []string) Home {
	r := newRing(addresses, 100, func(address string, number int) []uint32 { return []uint32{oneAtATime(ketamaName(address, number))} })
	return func(key []byte) int { return r.atOrAfter(oneAtATime(key)) }
}

// Each of these two works a server's share out in floating point, which for some numbers of servers loses a batch.

func weightedKetama(addresses []string) Home {
	count := float32(len(addresses))
	return md5Ring(addresses, int(float32(float32(1/count*160)/4*count)))
}

func nodeHashRing(addresses []string) Home {
	count := float64(len(addresses))
	return md5Ring(addresses, int(1/count*40*count))
}

func md5Ring(addresses []string, batches int) Home {
	r := newRing(addresses, batches, func(address string, number int) (values []uint32) {
		sum := md5.Sum(ketamaName(address, number)) //nolint:gosec // It guards nothing.
		for word := range slices.Chunk(sum[:], 4) {
			values = append(values, binary.LittleEndian.Uint32(word))
		}
		return values
	})
	return func(key []byte) int {
		sum := md5.Sum(key) //nolint:gosec // As above.
		return r.atOrAfter(binary.LittleEndian.Uint32(sum[:]))
	}
}
