package memcached

import (
	"slices"
	"strings"
)

// memcached's memory limit bounds items only. The rest is covered by
//
//	items × 7/6 + 56 MiB + connections × 48 KiB
//
// The sixth is the hash table while it doubles over the smallest items. The 56 MiB are the
// program, and the first page of each slab class, which memcached grants past its limit. A
// connection has read, write and TLS buffers. The CRD repeats this in a validation rule.
const (
	baseMiB         = 56
	connectionBytes = 48 * KiB
)

// FootprintMiB is the most memory that the process needs.
func (s Settings) FootprintMiB() int64 {
	return ceilDiv(s.MemoryMiB*7, 6) + s.overheadMiB()
}

// MemoryThatFitsMiB is the most item memory whose footprint is within limitMiB. It may be zero.
func (s Settings) MemoryThatFitsMiB(limitMiB int64) int64 {
	return max(0, (limitMiB-s.overheadMiB())*6/7)
}

// MinMemoryMiB is the least item memory that memcached starts with.
func (s Settings) MinMemoryMiB() int64 {
	return max(2, ceilDiv(2*s.MaxItemBytes, MiB))
}

func (s Settings) overheadMiB() int64 {
	return baseMiB + s.extstoreMiB() + s.firstPagesMiB() + ceilDiv(int64(s.MaxConnections)*connectionBytes, MiB)
}

// firstPagesMiB is added to the limit of a memcached with a memory file, so that the file costs no
// capacity. Such a memcached takes the first page of every class out of its limit at the start.
func (s Settings) firstPagesMiB() int64 {
	const usualClasses, mostClasses = 39, 63
	if !s.MemoryFile {
		return 0
	}
	flags, _ := parseFlags(s.ExtraArgs)
	if slices.ContainsFunc(flags, func(flag Flag) bool {
		return flag.short == 'f' || flag.short == 'n' || flag.short == 'o' && strings.Contains(flag.Value, "slab_sizes")
	}) {
		return mostClasses
	}
	return usualClasses
}

func ceilDiv(a, b int64) int64 {
	return (a + b - 1) / b
}
