package engine

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	osexec "os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/moteql/moteql/internal/durable"
	"github.com/moteql/moteql/internal/faulty"
	"github.com/moteql/moteql/sql"
)

// ask runs a script, and returns the rows of all its statements.
func ask(e *Engine, script string) (lines []string, err error) {
	session := e.NewSession()
	for st, err := range sql.Split("", strings.NewReader(script)) {
		var result *Result
		if err == nil {
			result, err = session.Execute(context.Background(), st, nil)
		}
		for err == nil {
			b, fault := result.Next()
			for row := 0; fault == nil && row < b.N; row++ {
				lines = append(lines, rowText(b, row))
			}
			err = fault
		}
		if !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	return lines, nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// All is so small that flushes, compactions and checkpoints go on all the time.
var busy = Options{Options: durable.Options{FlushBytes: 8 << 10, SegmentRows: 300}, CheckpointRows: 400}

const crashSetup = `
	CREATE STREAM IF NOT EXISTS s (ts TIMESTAMP, step INT, k INT, v INT, seen BOOLEAN) WITH (lateness = '5s');
	CREATE TABLE IF NOT EXISTS numbers AS SELECT row_number() OVER () AS n FROM UNNEST([1, 2, 3, 4, 5, 6]) a, UNNEST([1, 2, 3, 4, 5]) b, UNNEST([1, 2, 3, 4]) c;
	CREATE STREAM IF NOT EXISTS minutes (ts TIMESTAMP, k INT, n INT, total INT, middle DOUBLE);
	CREATE STREAM IF NOT EXISTS hours (ts TIMESTAMP, n INT);
	CREATE STREAM IF NOT EXISTS alarms (ts TIMESTAMP, k INT, mean DOUBLE);
	SET @limit = 0;
	CREATE QUERY IF NOT EXISTS by_minute AS INSERT INTO minutes SELECT window_start, k, count(*), sum(v), median(v) FROM s [TUMBLING 1min] GROUP BY k;
	CREATE QUERY IF NOT EXISTS by_hour AS INSERT INTO hours SELECT window_end, sum(n) FROM minutes [RANGE 10min SLIDE 5min];
	CREATE QUERY IF NOT EXISTS alarm AS INSERT INTO alarms SELECT window_end, k, avg(v) FROM s [PARTITION BY k ROWS 7] GROUP BY k HAVING avg(v) > @limit;`

// crashStep can be run again up to its INSERT. Its rows are a little out of order, and at times so many that they bypass the log.
func crashStep(step int) string {
	script := fmt.Sprintf("SET @limit = %d.5;", 45+step%9)
	if step%7 == 0 {
		script += fmt.Sprintf("UPDATE s SET seen = true WHERE step = %d;", step-3)
	}
	return script + fmt.Sprintf(`INSERT INTO s SELECT to_timestamp(%[1]d * 25 + n / 5 - n %% 3), %[1]d, n %% 4, (n * 37 + %[1]d * 11) %% 100, false
		FROM numbers WHERE n <= %[2]d`, step, []int{1, 9, 30, 120}[step*step%11%4])
}

func lastStep(e *Engine) (int, error) {
	lines, err := ask(e, "SELECT coalesce(max(step), 0) FROM s")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSuffix(lines[0], ","))
}

// wantUninterrupted compares all streams with those of a run in memory that takes as many steps as e has.
func wantUninterrupted(t *testing.T, e *Engine) {
	t.Helper()
	steps, err := lastStep(e)
	must(t, err)
	calm, err := Open("", busy)
	must(t, err)
	defer func() { must(t, calm.Close()) }()
	_, err = ask(calm, crashSetup)
	for step := 1; step <= steps+1 && err == nil; step++ {
		_, err = ask(calm, crashStep(step))
	}
	must(t, err)
	_, err = ask(e, crashStep(steps+1))
	must(t, err)
	for _, stream := range []string{"s", "minutes", "hours", "alarms", "system.queries"} {
		got, err := ask(e, "SELECT * FROM "+stream)
		want, _ := ask(calm, "SELECT * FROM "+stream)
		if must(t, err); strings.Join(got, "\n") != strings.Join(want, "\n") || len(want) == 0 && steps > 30 {
			t.Fatalf("after %d steps %s has %d rows, and should have %d:\n%.600s\n%.600s", steps, stream, len(got), len(want), got, want)
		}
	}
}

const victimVariable = "MOTEQL_TEST_VICTIM"

// TestMain lets the test binary be the process that is killed. It takes steps, and prints each that has been acknowledged.
func TestMain(m *testing.M) {
	if os.Getenv(victimVariable) == "" {
		os.Exit(m.Run())
	}
	fmt.Println(0)
	e, err := Open(os.Getenv(victimVariable), busy)
	step := 0
	if err == nil {
		_, err = ask(e, crashSetup)
	}
	if err == nil {
		step, err = lastStep(e)
	}
	for err == nil {
		fmt.Println(step)
		step++
		_, err = ask(e, crashStep(step))
	}
	fmt.Println(err)
	os.Exit(1)
}

func testAll() bool { return os.Getenv("MOTEQL_TEST_ALL") == "1" }

func TestKilledAtRandom(t *testing.T) {
	kills, dice, dir, acknowledged := 12, rand.New(rand.NewPCG(1, 0)), t.TempDir(), 0
	if testAll() {
		kills = 200
	}
	for kill := range kills {
		victim := osexec.Command(os.Args[0])
		victim.Env = append(os.Environ(), victimVariable+"="+dir)
		out, err := victim.StdoutPipe()
		must(t, errors.Join(err, victim.Start()))
		// One in four is killed while it starts, and so while it recovers.
		fatal, wait := min(dice.IntN(4), 1)*dice.IntN(12), time.Duration(dice.IntN(8000))*time.Microsecond
		for lines, n := bufio.NewScanner(out), 0; lines.Scan(); n++ {
			step, err := strconv.Atoi(lines.Text())
			if err != nil || n > 0 && step < acknowledged {
				t.Errorf("start %d: step %d was acknowledged, and then came %q", kill, acknowledged, lines.Text())
			}
			if acknowledged = max(acknowledged, step); n == fatal {
				time.AfterFunc(wait*time.Duration(1+7*(1-min(n, 1))), func() { _ = victim.Process.Kill() }) // it may have failed already
			}
		}
		if _ = victim.Wait(); t.Failed() { // it never ends well
			return
		}
	}
	_, err := Check(t.Context(), dir)
	must(t, err)
	e, err := Open(dir, busy)
	must(t, err)
	defer func() { must(t, e.Close()) }()
	if steps, err := lastStep(e); err != nil || steps < acknowledged || acknowledged < kills {
		t.Fatalf("%d steps were acknowledged, and %d are there (%v)", acknowledged, steps, err)
	}
	wantUninterrupted(t, e)
}

// The disk fills up at some call, and then either has room again or loses its power.
func TestFullDiskAndLostPower(t *testing.T) {
	rounds, dice, dir, options, disk := 16, rand.New(rand.NewPCG(2, 0)), t.TempDir(), busy, &faulty.Disk{}
	if testAll() {
		rounds = 150
	}
	for round, acknowledged := 0, 0; round <= rounds; round++ {
		options.Disk = disk
		e, err := Open(dir, options)
		must(t, err)
		_, err = ask(e, crashSetup)
		must(t, err)
		step, err := lastStep(e)
		if must(t, err); step < acknowledged {
			t.Fatalf("round %d: step %d was acknowledged, and %d is the last there", round, acknowledged, step)
		}
		if round == rounds {
			wantUninterrupted(t, e)
		}
		for disk.Fail(dice.IntN(60), 1<<30); err == nil; step++ {
			acknowledged = step
			_, err = ask(e, crashStep(step+1))
		}
		if !strings.Contains(err.Error(), "the disk is full") {
			t.Fatal(err)
		}
		if round%2 == 0 {
			disk.Fail(0, 0)
			_, err = ask(e, "START QUERY by_minute; START QUERY by_hour; START QUERY alarm;"+crashStep(acknowledged+1))
			must(t, err)
		}
		disk = disk.Crash(dice)
		must(t, e.Close())
	}
}
