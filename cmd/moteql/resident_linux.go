package main

import (
	"os"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// shedStartUpCode unmaps the program's code, of which the kernel maps again what is used. Starting up
// runs a little of every package, and each touch maps much around it that is never needed.
func shedStartUpCode() {
	self, err := procfs.Self()
	if err != nil {
		return
	}
	program, _ := os.Executable() // without either, nothing is shed
	mappings, _ := self.ProcMaps()
	for _, m := range mappings {
		if m.Pathname == program && m.Perms.Execute && !m.Perms.Write {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.StartAddr, m.EndAddr-m.StartAddr, unix.MADV_DONTNEED) // it is only advice
		}
	}
}
