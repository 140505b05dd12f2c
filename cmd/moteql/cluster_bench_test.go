//go:build unix

package main

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// subscribe returns the time at which each row of a query comes.
func (f *fleet) subscribe(query string) <-chan time.Time {
	request, err := http.NewRequestWithContext(f.Context(), http.MethodPost, "http://"+f.http+"/query", strings.NewReader(query))
	check(f, err)
	request.Header.Set("Authorization", "Bearer sesame")
	answer, err := http.DefaultClient.Do(request)
	if check(f, err); answer.StatusCode != http.StatusOK {
		f.Fatal(f.try(query))
	}
	arrivals := make(chan time.Time, 1<<20)
	go func() {
		defer close(arrivals)
		for lines := bufio.NewScanner(answer.Body); lines.Scan(); {
			arrivals <- time.Now()
		}
	}()
	return arrivals
}

// longestPause returns the longest wait for a row while something is done, and until rows have come for a second after it.
func (f *fleet) longestPause(arrivals <-chan time.Time, work func()) (longest time.Duration) {
	f.flowing(func() {
		time.Sleep(time.Second)
		for len(arrivals) > 0 {
			<-arrivals
		}
		last := <-arrivals
		work()
		for end := time.Now().Add(time.Second); last.Before(end); {
			next, open := <-arrivals
			if !open {
				f.Fatal("the query has ended")
			}
			longest, last = max(longest, next.Sub(last)), next
		}
	})
	return longest
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func milliseconds(d time.Duration) float64 { return float64(d) / 1e6 }

// withState starts a query whose step on w1 holds 10 MiB or more.
func withState(b *testing.B) (f *fleet, arrivals <-chan time.Time, mebibytes float64) {
	f = newFleet(b, "", "gw", "w1", "w2")
	f.do(liveLog + `query smooth = Sense[stream=s] -> EWMA[field=v, gain=0.5, by=k, node="w1"]`)
	arrivals = f.subscribe("SELECT * FROM smooth WHERE k = 'k0'")
	var keys []byte
	for i := range 260_000 {
		keys = fmt.Appendf(keys, "1767225600,sensor-%07d,%d.37\n", i, i)
	}
	f.appendLog(keys)
	const size = "SELECT state_bytes / 1048576 FROM system.steps WHERE operators LIKE '%EWMA%'"
	f.flowing(func() {
		f.until("it has 10 MiB of state", func() bool { _, _ = fmt.Sscan(f.do(size), &mebibytes); return mebibytes >= 10 })
	})
	return f, arrivals, mebibytes
}

// Each round moves the step off its node and back.
func BenchmarkMigration(b *testing.B) {
	f, arrivals, mebibytes := withState(b)
	var pauses []time.Duration
	for b.Loop() {
		pauses = append(pauses, f.longestPause(arrivals, func() { f.signal("w1", syscall.SIGTERM) }), f.longestPause(arrivals, func() {
			f.startWorker("w1")
			f.await(whereIsEWMA, "w1")
		}))
	}
	b.ReportMetric(mebibytes, "MiB")
	b.ReportMetric(milliseconds(median(pauses)), "ms-median")
	b.ReportMetric(milliseconds(slices.Max(pauses)), "ms-longest")
}

func BenchmarkDeadWorker(b *testing.B) {
	f, arrivals, _ := withState(b)
	var pauses []time.Duration
	for b.Loop() {
		pauses = append(pauses, f.longestPause(arrivals, func() { f.signal("w1", syscall.SIGKILL) }))
		f.startWorker("w1")
		f.await(whereIsEWMA, "w1")
	}
	b.ReportMetric(milliseconds(median(pauses)), "ms-median")
	b.ReportMetric(milliseconds(slices.Max(pauses)), "ms-longest")
}

// The gateway parses its file and sends every row, which the base then aggregates.
func BenchmarkLink(b *testing.B) {
	const rows = 5_000_000
	f := newFleet(b, "", "gw")
	f.write(rows)
	f.do("CREATE STREAM s " + logColumns + ", lateness = '0s', node = 'gw')")
	for b.Loop() {
		if got := f.do("SET placement = 'forward'; SELECT count(ts), count(DISTINCT k), max(v) FROM s"); got != fmt.Sprint(rows, ",13,100.0") {
			b.Fatal(got)
		}
	}
	b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "rows/s")
}

// delays sends datagrams to a stream one at a time, and returns how long after each its result has reached each subscriber.
func (f *fleet) delays(address string, n int, pause time.Duration, payload func(int) string, subscribers ...<-chan time.Time) (delays []time.Duration) {
	sensor, err := net.Dial("udp", address)
	check(f, err)
	defer func() { check(f, sensor.Close()) }()
	for i := range n {
		time.Sleep(pause)
		sent := time.Now()
		_, err := sensor.Write([]byte(payload(i)))
		check(f, err)
		for _, arrivals := range subscribers {
			delays = append(delays, (<-arrivals).Sub(sent))
		}
	}
	return delays
}

// A reading goes from a sensor to a gateway, on to a worker, to the base, and to a client.
func BenchmarkTwoHops(b *testing.B) {
	f, address := newFleet(b, "", "gw", "w1"), freeAddress(b)
	f.do("CREATE STREAM s (v DOUBLE) WITH (connector = 'udp', address = '" + address + `', node = 'gw'); query smooth = Sense[stream=s] -> EWMA[gain=0.5, node="w1"]`)
	arrivals := f.subscribe("SELECT * FROM smooth")
	var delays []time.Duration
	for b.Loop() {
		delays = append(delays, f.delays(address, 200, 10*time.Millisecond, func(i int) string { return fmt.Sprint(i) }, arrivals)...)
	}
	slices.Sort(delays)
	b.ReportMetric(milliseconds(median(delays)), "ms-median")
	b.ReportMetric(milliseconds(delays[len(delays)*99/100]), "ms-p99")
}

// Subscribers with filters of their own read one transformer, which takes 50 ms for a frame of 60 KB.
func BenchmarkSharedTransformer(b *testing.B) {
	f, address := newFleet(b, "", "gw", "w1"), freeAddress(b)
	f.buildGuest("burn")
	f.do(`CREATE TYPE load (pixels BLOB, rounds INT); CREATE TYPE burnt (frames INT, digest INT); CREATE TRANSFORMER burn (load) RETURNS burnt FROM 'burn.wasm';
		CREATE STREAM frames OF load WITH (connector = 'udp', address = '` + address + "', node = 'gw')")
	rounds, pixels := 10_000_000, strings.Repeat("x", 60_000)
	measure := func(clients int) time.Duration {
		var subscribers []<-chan time.Time
		for i := range clients {
			subscribers = append(subscribers, f.subscribe(fmt.Sprintf("SELECT frames, digest %% %d FROM burn(frames) WHERE frames > -%[1]d LIMIT 20", i+2)))
		}
		return median(f.delays(address, 20, 50*time.Millisecond, func(int) string { return fmt.Sprintf(`{"pixels": %q, "rounds": %d}`, pixels, rounds) }, subscribers...))
	}
	full := measure(1)
	rounds /= 10
	tenth := measure(1)
	rounds = int(9 * float64(rounds) * float64(50*time.Millisecond) / float64(full-tenth))
	var one, sixteen []time.Duration
	for b.Loop() {
		one, sixteen = append(one, measure(1)), append(sixteen, measure(16))
	}
	b.ReportMetric(milliseconds(median(one)), "ms-for-1")
	b.ReportMetric(milliseconds(median(sixteen)), "ms-for-16")
}
