package host

import (
	"context"
	"os"

	"golang.org/x/sys/windows"
)

// gopsutil's disk package is left out here, because importing it writes to the machine's registry.

func diskUse(context.Context) *float64 {
	var free, total uint64
	root, err := windows.UTF16PtrFromString(os.Getenv("SystemDrive") + `\`)
	if err != nil || windows.GetDiskFreeSpaceEx(root, nil, &total, &free) != nil {
		return nil
	}
	return rounded(100 * float64(total-free) / float64(total))
}

func diskTraffic(context.Context) map[string]traffic { return nil }
