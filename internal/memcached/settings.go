// Package memcached knows memcached itself: its flags, its memory needs and its protocol.
package memcached

import (
	"slices"
	"strconv"
)

// Units of memory.
const (
	KiB int64 = 1 << 10
	MiB int64 = 1 << 20
)

// memcached's own defaults.
const (
	DefaultPort           = 11211
	DefaultMemoryMiB      = 64
	DefaultMaxConnections = 1024
	DefaultThreads        = 4
	DefaultMaxItemBytes   = MiB
)

// chunkBytes is memcached's slab_chunk_max. It refuses an item size that is no multiple of it.
const chunkBytes = 512 * KiB

// Settings are what one memcached process runs with.
type Settings struct {
	Port           int32
	MemoryMiB      int64
	MaxConnections int32
	Threads        int32
	MaxItemBytes   int64
	Extstore       *Extstore
	// MemoryFile is true where the items will be in a file, which the agent names.
	MemoryFile bool
	// ExtraArgs must have passed CheckExtraArgs.
	ExtraArgs []string
}

// Args returns memcached's command line, without the program's name.
func (s Settings) Args() []string {
	args := []string{
		"--port=" + strconv.Itoa(int(s.Port)),
		"--memory-limit=" + strconv.FormatInt(s.MemoryMiB+s.firstPagesMiB(), 10),
		"--conn-limit=" + strconv.Itoa(int(s.MaxConnections)),
		"--threads=" + strconv.Itoa(int(s.Threads)),
		"--max-item-size=" + strconv.FormatInt(s.MaxItemBytes, 10),
	}
	return slices.Concat(args, s.extstoreArgs(), s.ExtraArgs)
}

// RoundItemSize returns the smallest item size limit that memcached accepts and that is no less than bytes.
func RoundItemSize(bytes int64) int64 {
	return ceilDiv(bytes, chunkBytes) * chunkBytes
}

// memcached counts its own descriptors against the connection limit.
const ConnectionsPerThread, BaseConnections = 5, 20

// MinConnections is the lowest connection limit that leaves room for clients.
func MinConnections(threads int32) int32 {
	return ConnectionsPerThread*threads + BaseConnections
}
