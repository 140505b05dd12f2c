//go:build unix

package tail

import (
	"io/fs"
	"os"
	"syscall"
)

func openShared(path string) (*os.File, error) { return os.Open(path) }

// identify leaves out the device, whose number may change at a reboot.
func identify(_ *os.File, info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }
