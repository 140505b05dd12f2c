package host

import (
	"context"
	"math"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/load"
	"github.com/shirou/gopsutil/v4/mem"
	"github.com/shirou/gopsutil/v4/net"
)

// reading is a row. What the system does not tell is nil, and does not stop the rest.
type reading struct {
	Host        string   `json:"host"`
	Cores       int      `json:"cores"`
	Load        *float64 `json:"load"`
	Memory      *float64 `json:"memory"`
	CPU         *float64 `json:"cpu"`
	MemoryUsed  *uint64  `json:"memory_used"`
	MemoryTotal *uint64  `json:"memory_total"`
	Disk        *float64 `json:"disk"`
	DiskRead    *float64 `json:"disk_read"`
	DiskWrite   *float64 `json:"disk_write"`
	NetIn       *float64 `json:"net_in"`
	NetOut      *float64 `json:"net_out"`
}

// counters are totals since the machine started.
type counters struct {
	at           time.Time
	busy, idle   float64
	disks, links map[string]traffic // nil if unknown
}

type traffic struct{ in, out uint64 }

func readCounters(ctx context.Context) counters {
	c := counters{at: time.Now(), disks: diskTraffic(ctx)}
	if times, err := cpu.TimesWithContext(ctx, false); err == nil && len(times) > 0 {
		t := times[0] // User and Nice include the time of guests
		c.busy, c.idle = t.User+t.Nice+t.System+t.Irq+t.Softirq+t.Steal, t.Idle+t.Iowait
	}
	if links, err := net.IOCountersWithContext(ctx, true); err == nil {
		c.links = map[string]traffic{}
		for _, l := range links {
			if l.Name != "lo" && l.Name != "lo0" && !strings.HasPrefix(l.Name, "Loopback") {
				c.links[l.Name] = traffic{l.BytesRecv, l.BytesSent}
			}
		}
	}
	return c
}

func measure(ctx context.Context, before, now counters) reading {
	r := reading{Cores: runtime.NumCPU(), Disk: diskUse(ctx)}
	r.Host, _ = os.Hostname()
	if before.busy+before.idle > 0 {
		busy := max(0, now.busy-before.busy)
		r.CPU = rounded(100 * busy / (busy + max(0, now.idle-before.idle)))
	}
	if m, err := mem.VirtualMemoryWithContext(ctx); err == nil {
		r.Memory, r.MemoryUsed, r.MemoryTotal = rounded(m.UsedPercent), &m.Used, &m.Total
	}
	// On Windows the library would imitate a load average, with a goroutine that never ends.
	if runtime.GOOS != "windows" {
		if average, err := load.AvgWithContext(ctx); err == nil {
			r.Load = rounded(average.Load1)
		}
	}
	elapsed := now.at.Sub(before.at)
	r.DiskRead, r.DiskWrite = rates(before.disks, now.disks, elapsed)
	r.NetIn, r.NetOut = rates(before.links, now.links, elapsed)
	return r
}

// rates goes device by device, so that one which comes, goes or is reset makes no spike.
func rates(before, now map[string]traffic, elapsed time.Duration) (in, out *float64) {
	if before == nil || now == nil {
		return nil, nil
	}
	var sum traffic
	for name, t := range now {
		if old, ok := before[name]; ok && t.in >= old.in && t.out >= old.out {
			sum.in, sum.out = sum.in+t.in-old.in, sum.out+t.out-old.out
		}
	}
	return rounded(float64(sum.in) / elapsed.Seconds()), rounded(float64(sum.out) / elapsed.Seconds())
}

func rounded(x float64) *float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return new(math.Round(x*100) / 100)
}
