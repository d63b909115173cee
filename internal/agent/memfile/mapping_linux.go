package memfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// These only save time later, so it does not matter if a kernel lacks them.

func allocate(file *os.File, offset, length int64) {
	_ = unix.Fallocate(int(file.Fd()), 0, offset, length)
}

func populate(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_POPULATE_WRITE)
}
