//go:build !windows

package host

import (
	"context"
	"os"
	"runtime"

	"github.com/shirou/gopsutil/v4/disk"
)

func diskUse(ctx context.Context) *float64 {
	usage, err := disk.UsageWithContext(ctx, "/")
	if err != nil {
		return nil
	}
	return rounded(usage.UsedPercent)
}

func diskTraffic(ctx context.Context) map[string]traffic {
	all, err := disk.IOCountersWithContext(ctx)
	if err != nil {
		return nil
	}
	disks := map[string]traffic{}
	for name, d := range all {
		// Linux counts the same bytes again for partitions and volumes, which have no device.
		if _, err := os.Stat("/sys/block/" + name + "/device"); err == nil || runtime.GOOS != "linux" {
			disks[name] = traffic{d.ReadBytes, d.WriteBytes}
		}
	}
	return disks
}
