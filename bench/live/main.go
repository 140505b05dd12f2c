//go:build linux

// Live measures MoteQL on an MQTT feed: its rate beside mosquitto_sub's, and its memory at rest and under load.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/moteql/moteql/internal/broker"
)

var (
	moteql   = flag.String("moteql", "bin/moteql", "the MoteQL `program`")
	messages = flag.Int("messages", 1_000_000, "messages in a run at QoS 0; one at QoS 1 has a fifth as many")
	runs     = flag.Int("runs", 5, "runs of each subscriber")
	soak     = flag.Duration("soak", 10*time.Minute, "how long memory is watched under load")
	soakRate = flag.Int("soak-rate", 10_000, "messages a second meanwhile")
	parts    = flag.String("parts", "rate,idle,soak", "the `list` of what to measure")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	measures := map[string]func(*stage) error{"rate": rates, "idle": idle, "soak": soakAll}
	for part := range strings.SplitSeq(*parts, ",") {
		if measures[part] == nil {
			log.Fatalf("there is no part %q", part)
		} else if err := onStage(measures[part]); err != nil {
			log.Fatal(part, ": ", err)
		}
	}
}

// A stage is a broker that drops nothing, and a folder.
type stage struct {
	*broker.Mosquitto
	dir string
}

func onStage(measure func(*stage) error) (err error) {
	s := &stage{}
	if s.dir, err = os.MkdirTemp("", "moteql-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.dir)) }()
	if s.Mosquitto, err = broker.New(s.dir, broker.Options{Unlimited: true}); err != nil {
		return err
	}
	defer s.Kill()
	return measure(s)
}

func rates(s *stage) error {
	for qos, name := range []string{"QoS 0, in memory", "QoS 1, with --db"} {
		f := recordedFeed(*messages/(1+4*qos), qos)
		var ours, theirs []float64
		for range *runs {
			peer, err := s.timePeer(f)
			own, fault := s.timeServer(f)
			if err = cmp.Or(err, fault); err != nil {
				return err
			}
			theirs, ours = append(theirs, float64(f.messages)/peer.Seconds()), append(ours, float64(f.messages)/own.Seconds())
		}
		slices.Sort(ours)
		slices.Sort(theirs)
		fmt.Printf("%s, %d messages: MoteQL %.0f a second (%.0f to %.0f), mosquitto_sub %.0f (%.0f to %.0f), ratio %.2f\n", name, f.messages,
			ours[*runs/2], ours[0], ours[*runs-1], theirs[*runs/2], theirs[0], theirs[*runs-1], ours[*runs/2]/theirs[*runs/2])
	}
	return nil
}

// timePeer returns how long mosquitto_sub takes to receive a feed, and print it to nowhere.
func (s *stage) timePeer(f *feed) (time.Duration, error) {
	host, port, _ := strings.Cut(s.Address, ":")
	peer := exec.Command("mosquitto_sub", "-h", host, "-p", port, "-t", topics, "-q", fmt.Sprint(f.qos), "-C", fmt.Sprint(f.messages), "-W", "300")
	if err := peer.Start(); err != nil {
		return 0, err
	}
	time.Sleep(500 * time.Millisecond) // it has subscribed by then, or else it fails for want of messages
	began := time.Now()
	err := errors.Join(f.publish(s.Address), peer.Wait())
	return time.Since(began), err
}

// timeServer returns how long it takes until a subscriber has seen results that account for every message.
func (s *stage) timeServer(f *feed) (time.Duration, error) {
	server, err := s.serve(f.qos, f.qos > 0)
	if err != nil {
		return 0, err
	}
	defer server.stop()
	await, err := server.watch(f.messages - 1)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	if err = f.publish(s.Address); err == nil {
		err = await()
	}
	return time.Since(began), err
}

func idle(s *stage) error {
	for _, durable := range []bool{false, true} {
		server, err := s.serve(1, durable)
		if err != nil {
			return err
		}
		time.Sleep(15 * time.Second)
		fmt.Printf("idle with one query, --db %t: %.1f MiB resident, %.1f of them not from the program's file\n", durable, server.memory("VmRSS"), server.memory("RssAnon"))
		server.stop()
	}
	return nil
}

func soakAll(s *stage) error {
	for _, durable := range []bool{false, true} {
		if err := s.soak(durable); err != nil {
			return err
		}
	}
	return nil
}

// soak publishes readings of the present, and replaces the query 1,000 times meanwhile.
func (s *stage) soak(durable bool) error {
	const replacements, periods = 1000, 10
	server, err := s.serve(1, durable)
	if err != nil {
		return err
	}
	defer server.stop()
	began, pause := time.Now(), *soak/replacements
	each := int(float64(*soakRate) * pause.Seconds())
	var sizes []float64
	fmt.Printf("--db %t, median MiB resident in each tenth of %s:", durable, *soak)
	for i := range replacements {
		if err := cmp.Or(newFeed(each, 1, func(int) int64 { return time.Now().UnixMilli() }).publish(s.Address), server.do(rollups[i%2])); err != nil {
			return err
		}
		time.Sleep(time.Until(began.Add(time.Duration(i+1) * pause)))
		if sizes = append(sizes, server.memory("VmRSS")); len(sizes) == replacements/periods {
			slices.Sort(sizes)
			fmt.Printf(" %.0f", sizes[len(sizes)/2])
			sizes = nil
		}
	}
	counts, err := server.ask("SELECT rows, late_rows + bad_rows AS left_out FROM system.sources")
	fmt.Printf("; peak %.0f; %d messages in %s, of which %s", server.memory("VmHWM"), each*replacements, time.Since(began).Round(time.Second), counts)
	return err
}
