//go:build unix

package edit

import (
	"syscall"
	"time"
)

// suspend stops the job, as the terminal would at Ctrl-Z if it were not raw.
// Readline's own way waits for ever where there is no job control.
func suspend() error {
	err := syscall.Kill(0, syscall.SIGTSTP)
	time.Sleep(100 * time.Millisecond) // another thread may take the signal
	return err
}
