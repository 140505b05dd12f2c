//go:build unix

package main

import (
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"github.com/moteql/moteql/internal/broker"
)

// publishAll returns once the broker has acknowledged each message. One that it has not is sent again, as a device would.
func publishAll(t *testing.T, url string, messages int, payload func(int) string, accepted *atomic.Int64) {
	var client paho.Client
	for ctx := untilStuck(t); int(accepted.Load()) < messages && ctx.Err() == nil; {
		if client == nil {
			client = paho.NewClient(paho.NewClientOptions().AddBroker(url).SetAutoReconnect(false).SetWriteTimeout(time.Second))
			client.Connect().Wait()
		}
		var tokens []paho.Token
		for i := int(accepted.Load()); i < messages && len(tokens) < 500 && client.IsConnectionOpen(); i++ {
			tokens = append(tokens, client.Publish(fmt.Sprint("motes/", i%10), 1, false, payload(i)))
		}
		for ; len(tokens) > 0 && tokens[0].WaitTimeout(5*time.Second) && tokens[0].Error() == nil; tokens = tokens[1:] {
			accepted.Add(1)
		}
		if len(tokens) > 0 || !client.IsConnectionOpen() || int(accepted.Load()) == messages {
			client.Disconnect(0)
			client = nil
			time.Sleep(20 * time.Millisecond)
		}
	}
}

func TestNoMessageIsLostWhenBrokerAndServerGoDown(t *testing.T) {
	takesLong(t)
	const messages, epoch = 100_000, 1767225600
	mosquitto := broker.ForTest(t, broker.Options{Persistence: true, Unlimited: true})
	inFreshDirectory(t)
	s := serve(t, "--db", "kept", "-c", `
		CREATE STREAM s (ts TIMESTAMP, mote INT FROM TOPIC 2, n INT, PRIMARY KEY (mote, ts))
		WITH (connector = 'mqtt', url = '`+mosquitto.URL()+`', topic = 'motes/+', time_format = 'epoch_ms', idle = '1h', retention = 'forever');
		CREATE TABLE seen (n INT);
		CREATE QUERY each AS INSERT INTO seen SELECT n FROM s;
		CREATE TABLE seconds (n INT, total INT);
		CREATE QUERY rollup AS INSERT INTO seconds SELECT count(*), sum(n) FROM s [TUMBLING 1s]`)
	go func(log io.Reader) { _, _ = io.Copy(io.Discard, log) }(s.log)
	ask := func(query string) string {
		_, stdout, stderr := invoke("", "--connect", s.url, "-c", query)
		_, rows, _ := strings.Cut(stdout, "\n")
		return strings.TrimSpace(rows + stderr)
	}
	await := func(condition string) {
		for ctx := untilStuck(t); ask("SELECT "+condition) != "true"; time.Sleep(10 * time.Millisecond) {
			if ctx.Err() != nil {
				t.Fatalf("never %s: %s", condition, ask("SHOW SOURCES"))
			}
		}
	}

	// One more message, a minute later, closes the last windows.
	var accepted atomic.Int64
	published := make(chan struct{})
	go func() {
		defer close(published)
		publishAll(t, mosquitto.URL(), messages+1, func(i int) string {
			return fmt.Sprintf(`{"ts": %d, "n": %d}`, epoch*1000+i+i/messages*60_000, i)
		}, &accepted)
	}()
	await("rows > 20000 FROM system.sources")
	check(t, mosquitto.Restart())
	atRestart := accepted.Load()
	await("rows > 50000 AND reconnects > 0 FROM system.sources")
	check(t, s.cmd.Process.Kill())
	_, _ = s.cmd.Process.Wait()
	t.Logf("the broker had accepted %d at its restart, and %d at the server's", atRestart, accepted.Load())
	s = serve(t, "--db", "kept")
	<-published
	await(fmt.Sprintf("max(n) = %d FROM s", messages))
	await(fmt.Sprintf("count(*) >= %d FROM seen", messages))

	for query, want := range map[string]string{
		fmt.Sprintf("SELECT count(*), count(DISTINCT n), sum(n) FROM s WHERE n < %d", messages): "100000,100000,4999950000",
		"SELECT count(*), count(DISTINCT n), sum(n) FROM seen":                                  "100000,100000,4999950000",
		"SELECT count(*), min(n), max(n), sum(total) FROM seconds":                              "100,1000,1000,4999950000",
		"SELECT bad_rows, shed_messages, lost_messages FROM system.sources":                     "0,0,0",
	} {
		if got := ask(query); got != want {
			t.Errorf("%s gives %s, not %s", query, got, want)
		}
	}
	t.Logf("messages, repeats among them: %s", ask(fmt.Sprintf("SELECT messages, messages - %d FROM system.sources", messages+1)))
}
