//go:build unix

package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// buildGuest puts one of the sandbox's test transformers in the fleet's folder.
func (f *fleet) buildGuest(name string) {
	build := exec.Command("go", "build", "-buildmode=c-shared", "-buildvcs=false", "-o", f.path(name+".wasm"), "./testdata/"+name)
	build.Dir, build.Env = sourceDir+"/../../internal/sandbox", append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if out, err := build.CombinedOutput(); err != nil {
		f.Fatalf("%v: %s", err, out)
	}
}

var sourceDir, _ = os.Getwd() // before any test leaves it

func TestTransformersAreDealtOutAndShared(t *testing.T) {
	takesLong(t)
	t.Parallel()
	f := newFleet(t, "", "w1", "w2")
	f.buildGuest("probe")
	f.do(`CREATE TYPE deed (act TEXT, n INT); CREATE TYPE report (seen INT, input INT, note TEXT);
		CREATE TRANSFORMER probe (deed) RETURNS report FROM 'probe.wasm' WITH (timeout = '2s');
		CREATE STREAM a OF deed; CREATE STREAM b OF deed; CREATE TABLE counted (query TEXT, seen INT);
		CREATE QUERY one AS INSERT INTO counted SELECT 'one', seen FROM probe(a);
		CREATE QUERY two AS INSERT INTO counted SELECT 'two', seen FROM probe(a) WHERE seen > 1;
		CREATE QUERY other AS INSERT INTO counted SELECT 'other', seen FROM probe(b)`)
	check(t, os.Remove(f.path("probe.wasm")))
	f.expectError("DROP TRANSFORMER probe", "uses it")
	const hosts = "FROM system.steps WHERE operators LIKE '%Transform%'"
	f.await("SELECT count(*), count(DISTINCT job), count(DISTINCT node), count(*) FILTER (WHERE node = 'base') "+hosts, "3,2,2,0")
	second := 0
	add := func(stream, act string) {
		second++
		f.do(fmt.Sprintf("INSERT INTO %s VALUES (to_timestamp(%d), '%s', 1)", stream, second, act))
	}
	const seen = "SELECT query, count(*), max(seen) FROM counted GROUP BY query ORDER BY query"
	add("a", "repeat")
	add("a", "repeat")
	add("b", "repeat")
	f.await(seen, "one,2,2 other,1,1 two,1,2")

	add("b", "loop")
	add("a", "repeat")
	f.await("SELECT name, error LIKE '%probe%' FROM system.queries WHERE state = 'failed'", "other,true")
	f.signal(f.do("SELECT DISTINCT node "+hosts), syscall.SIGTERM)
	add("a", "repeat")
	f.await(seen, "one,4,4 other,1,1 two,3,4")
}

func TestGatewayQueuesAndReports(t *testing.T) {
	t.Parallel()
	f, address := newFleet(t, ""), freeAddress(t)
	uplink := newLink(t, strings.TrimPrefix(f.nats, "nats://"))
	check(t, os.WriteFile(f.path("charge"), []byte("100kJ\n"), 0o600))
	f.startWorker("gw", "--join", "nats://"+uplink.address, "--battery", f.path("charge"))
	f.do("CREATE STREAM s (v INT) WITH (connector = 'udp', address = '" + address + `', node = 'gw'); CREATE TABLE odd (v INT);
		CREATE QUERY q AS INSERT INTO odd SELECT v FROM s WHERE v % 2 = 1`)
	f.await("SELECT node FROM system.steps WHERE operators LIKE '%Filter%'", "gw")
	sensor, err := net.Dial("udp", address)
	check(t, err)
	uplink.set(true)
	f.await("SELECT state FROM system.workers WHERE name = 'gw'", "down")
	for v := range 100 {
		_, err := fmt.Fprint(sensor, v)
		check(t, err)
	}
	check(t, sensor.Close())
	f.await("SELECT count(*) FROM odd", "0")
	uplink.set(false)
	f.await("SELECT count(*), sum(v), (SELECT rows FROM system.sources) FROM odd", "50,2500,100")

	check(t, os.WriteFile(f.path("charge"), []byte("2J\n"), 0o600))
	f.await("SELECT battery FROM system.workers WHERE name = 'gw'", "2.0")
	if got := f.do("status q"); !strings.HasPrefix(got, "q,running,50,0,0,,gw") {
		t.Errorf("the status is %s", got)
	}

	// The planner follows the network as it is described.
	f.do("CREATE NODE TYPE relay WITH (operators = 'none'); CREATE OR REPLACE NODE gw WITH (type = 'relay')")
	f.do("REBALANCE")
	f.await("SELECT DISTINCT node FROM system.steps WHERE step > 1", "base")
}
