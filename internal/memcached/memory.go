package memcached

import (
	"slices"
	"strings"
)

// memcached's memory limit bounds items only. A process needs
//
//	items × ItemsFactor / ItemsDivisor + BaseMiB + connections × ConnectionKiB
const (
	// ItemsFactor over ItemsDivisor allows for the hash table while it doubles over the smallest items.
	ItemsFactor, ItemsDivisor = 7, 6
	// BaseMiB is the program, and the first page of each slab class, which memcached grants past its limit.
	BaseMiB = 56
	// ConnectionKiB is a connection's read, write and TLS buffers.
	ConnectionKiB = 48
	// SlabClasses is their number with the default settings.
	SlabClasses = 39
)

// FootprintMiB is the most memory that the process needs.
func (s Settings) FootprintMiB() int64 {
	return ceilDiv(s.MemoryMiB*ItemsFactor, ItemsDivisor) + s.overheadMiB()
}

// MemoryThatFitsMiB is the most item memory whose footprint is within limitMiB. It may be zero.
func (s Settings) MemoryThatFitsMiB(limitMiB int64) int64 {
	return max(0, (limitMiB-s.overheadMiB())*ItemsDivisor/ItemsFactor)
}

// MinMemoryMiB is the least item memory that memcached starts with.
func (s Settings) MinMemoryMiB() int64 {
	return max(2, ceilDiv(2*s.MaxItemBytes, MiB))
}

func (s Settings) overheadMiB() int64 {
	return BaseMiB + s.extstoreMiB() + s.firstPagesMiB() + ceilDiv(int64(s.MaxConnections)*ConnectionKiB*KiB, MiB)
}

// firstPagesMiB is added to the limit of a memcached with a memory file, so that the file costs no
// capacity. Such a memcached takes the first page of every class out of its limit at the start.
func (s Settings) firstPagesMiB() int64 {
	const mostClasses = 63
	if !s.MemoryFile {
		return 0
	}
	flags, _ := parseFlags(s.ExtraArgs)
	if slices.ContainsFunc(flags, func(flag Flag) bool {
		return flag.short == 'f' || flag.short == 'n' || flag.short == 'o' && strings.Contains(flag.Value, "slab_sizes")
	}) {
		return mostClasses
	}
	return SlabClasses
}

func ceilDiv(a, b int64) int64 {
	return (a + b - 1) / b
}
