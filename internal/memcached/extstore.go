package memcached

import "fmt"

const (
	extstorePageMiB = 64
	// MaxExtstoreItemBytes is the largest write buffer that leaves two to a page. An item must fit in one.
	MaxExtstoreItemBytes = extstorePageMiB / 2 * MiB
)

// Extstore lets memcached move large, cold values to a file.
type Extstore struct {
	Path string
	// VolumeBytes is the size of the volume that holds the file.
	VolumeBytes int64
}

// fileMiB leaves a tenth of the volume for its file system's own use. memcached never grows the file past it.
func (e *Extstore) fileMiB() int64 {
	return e.VolumeBytes / MiB * 9 / 10 / extstorePageMiB * extstorePageMiB
}

// writeBufferMiB must hold the largest item, and divide a page.
func (s Settings) writeBufferMiB() int64 {
	size := int64(4)
	for size*MiB < s.MaxItemBytes {
		size *= 2
	}
	return size
}

func (s Settings) extstoreArgs() []string {
	if s.Extstore == nil {
		return nil
	}
	return []string{fmt.Sprintf("--extended=ext_wbuf_size=%d,ext_path=%s:%dm", s.writeBufferMiB(), s.Extstore.Path, s.Extstore.fileMiB())}
}

// extstoreMiB covers a write buffer for each of six kinds of page, two for compaction, and a page
// that the kernel has yet to write out.
func (s Settings) extstoreMiB() int64 {
	if s.Extstore == nil {
		return 0
	}
	return 8*s.writeBufferMiB() + extstorePageMiB
}
