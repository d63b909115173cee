//go:build !linux

package memfile

import "os"

// The agent runs on Linux only. These let the manager build elsewhere.

func allocate(*os.File, int64, int64) {}

func populate([]byte) {}
