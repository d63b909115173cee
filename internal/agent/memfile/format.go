package memfile

import (
	"slices"
	"strconv"

	"github.com/example/memcached-operator/internal/memcached"
)

// Format describes the files that one memcached, with its settings, writes and loads.
type Format struct {
	Version      string `json:"version"`
	Architecture string `json:"architecture"`
	// Settings are those that memcached compares before it loads a file.
	Settings map[string]string `json:"settings"`
	// SlotBytes is the slot size of each class, from class 1 up.
	SlotBytes []int `json:"slotBytes"`
	// KeepsFlushCAS is true before 1.6.25, where flush_all also goes by CAS values.
	KeepsFlushCAS bool `json:"keepsFlushCAS"`
	// Understood is true where this package can read and write the items.
	Understood bool `json:"understood"`
}

var comparedSettings = []string{
	"slab_config", "maxbytes", "chunk_size", "item_size_max", "slab_chunk_size_max", "slab_page_size", "use_cas", "slab_reassign",
}

func (f *Format) number(setting string) int {
	value, _ := strconv.Atoi(f.Settings[setting])
	return value
}

// Pages is the size of the file.
func (f *Format) Pages() int {
	return f.number("maxbytes") / PageBytes
}

// MaxItemBytes is the size of the largest item.
func (f *Format) MaxItemBytes() int {
	return f.number("item_size_max")
}

// CanLoad reports whether this memcached can take the other's file as it is. memcached itself checks
// neither the version nor the architecture.
func (f *Format) CanLoad(other *Format) bool {
	for _, setting := range comparedSettings {
		if f.Settings[setting] != other.Settings[setting] {
			return false
		}
	}
	isUpgrade := f.Understood && other.Understood && !memcached.IsAtLeast(other.Version, f.Version)
	return f.Architecture == other.Architecture && slices.Equal(f.SlotBytes, other.SlotBytes) && (f.Version == other.Version || isUpgrade)
}
