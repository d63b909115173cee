// Package memfile reads and writes the file in which memcached keeps its items with --memory-file.
//
// The file is memcached's memory as it is, and no documented format. So nothing here is trusted for a
// given memcached until Probe has shown it to work with that very program.
package memfile

import "encoding/binary"

// PageBytes is the size of a slab page. The file is a row of them, each cut into the slots of one class.
const PageBytes = 1 << 20

// The offsets of the fields of an item's header, on a 64-bit little-endian machine.
const (
	nextAt     = 0
	previousAt = 8
	// hashNextAt is rebuilt when the file is loaded, so it is free for other use.
	hashNextAt  = 16
	lastUsedAt  = 24
	expiryAt    = 28
	lengthAt    = 32
	refcountAt  = 36
	flagsAt     = 38
	classAt     = 40
	keyLengthAt = 41
	headerBytes = 48
)

// A value that is too large for any slot is a chain of chunks. The item ends in an empty one. A
// chunk's header shares the item's links, refcount, flags and class.
const (
	chunkOwnerAt     = 16
	chunkCapacityAt  = 24
	chunkUsedAt      = 28
	chunkHomeClassAt = 41
	chunkDataAt      = 42
)

// An item's flags.
const (
	flagLinked         = 1
	flagHasCAS         = 2
	flagFree           = 4
	flagFetched        = 8
	flagActive         = 16
	flagChunked        = 32
	flagChunk          = 64
	flagHasClientFlags = 256
	flagTokenSent      = 512
	flagStale          = 2048
	flagBinaryKey      = 4096

	// carriedFlags say something of the item itself, as against how it is stored.
	carriedFlags = flagFetched | flagTokenSent | flagStale | flagBinaryKey
)

const (
	// The two high bits of an item's class name its LRU list.
	classMask = 63
	coldList  = 128

	casBytes         = 8
	clientFlagsBytes = 4
	// terminator follows every value.
	terminator = "\r\n"
	// MaxKeyBytes is memcached's limit.
	MaxKeyBytes = 250
)

var order = binary.LittleEndian

// Item is all of an item but its value. Times are on the clock of State.Now.
type Item struct {
	Key         []byte
	ValueBytes  uint32
	ClientFlags uint32
	LastUsed    uint32
	// Expiry is 0 for never.
	Expiry uint32
	// CAS is 0 where memcached keeps none.
	CAS   uint64
	Marks uint16
}

// StoredBytes is about how much of a file the item takes.
func (i *Item) StoredBytes() int64 {
	return headerBytes + int64(len(i.Key)) + int64(i.ValueBytes)
}
