package memfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// Mapping is a file's content, in this process's memory.
type Mapping struct {
	format *Format
	memory []byte
	// frugal mappings let go of each page when they are done with it, and so keep this process small.
	frugal bool
}

// Map maps the file, and readies some of its pages so that using them causes no faults.
func (f *File) Map(pages PageSet) (*Mapping, error) {
	file, err := os.OpenFile(f.path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	memory, err := unix.Mmap(int(file.Fd()), 0, f.Format.Pages()*PageBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	for offset, length := range pages.Runs(f.Format.Pages()) {
		populate(memory[offset : offset+length])
	}
	return NewMapping(&f.Format, memory), nil
}

// NewMapping treats memory as a file of a format.
func NewMapping(format *Format, memory []byte) *Mapping {
	return &Mapping{format: format, memory: memory}
}

func (m *Mapping) doneWith(offset int) {
	if m.frugal {
		_ = unix.Madvise(m.memory[offset/PageBytes*PageBytes:][:PageBytes], unix.MADV_DONTNEED)
	}
}

// Close ends the mapping, and every slice that it gave out. It may be called on nil.
func (m *Mapping) Close() {
	if m != nil {
		_ = unix.Munmap(m.memory)
	}
}

// FirstPages is the set of the pages that a Builder would fill with so many bytes.
func FirstPages(bytes int64) PageSet {
	set := make(PageSet, bytes/PageBytes/8+1)
	for i := range set {
		set[i] = 0xff
	}
	return set
}
