//go:build unix

package target_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// recorded writes a CSV file of so many lines, and returns its path.
func recorded(t testing.TB, header string, n int, line func(i int, dice *rand.Rand) string) string {
	text, dice, path := []byte(header+"\n"), rand.New(rand.NewPCG(1, 2)), filepath.Join(t.TempDir(), "log.csv")
	for i := range n {
		text = append(text, line(i, dice)...)
	}
	check(t, os.WriteFile(path, text, 0o600))
	return path
}

// shared returns the path of a public recording beside the checkout if it is there, and else that of a made one like it.
func shared(name, made string) string {
	path := filepath.Join("../../../shared/data", name)
	if _, err := os.Stat(path); err != nil {
		return made
	}
	return path
}

const epoch = 1767225600

func earthquake(t testing.TB) string {
	made := recorded(t, "0", 4000, func(i int, dice *rand.Rand) string {
		return fmt.Sprintf("%.3f\n", dice.NormFloat64()*(10+500*math.Exp(-math.Abs(float64(i-3000))/40)))
	})
	return `CREATE NODE geophone WITH (type = 'mica2'); CREATE LINK geophone TO base;
		CREATE STREAM ground (v DOUBLE) WITH (path = '` + shared("seismic/rjob.txt", made) + `', header = false, start = '2005-08-01 14:57:19.850', interval = '5ms', node = 'geophone');
		query q = Sense[stream=ground] -> Map[expr="abs($1)"] -> ([type="duplicate"] EWMA[gain=0.05] | EWMA[gain=0.001, initial=10]) -> Ratio -> Threshold[value=4];`
}

func hospital(t testing.TB) string {
	patients := func(header string, n, most int) string {
		return recorded(t, header, n, func(i int, dice *rand.Rand) string {
			return fmt.Sprintf("2026-01-01T00:%02d:%06.3fZ,%d,%d\n", i/180, float64(i%180)/3, i%3, dice.IntN(most))
		})
	}
	return `CREATE NODE patient WITH (type = 'btnode'); CREATE NODE ward; CREATE LINK BETWEEN patient AND ward WITH (delivery = 0.7); CREATE LINK BETWEEN ward AND base;
		CREATE STREAM vitals WITH (path = '` + shared("made/vitals.csv", patients("ts,Pat_ID,Heartbeat", 450, 200)) + `', node = 'patient'); ANALYZE vitals;
		CREATE STREAM places WITH (path = '` + shared("made/position.csv", patients("ts,Pat_ID,Antenna_ID", 100, 9)) + `', node = 'ward');
		CREATE VIEW alarming AS SELECT * FROM vitals WHERE Heartbeat <= 60 OR Heartbeat >= 160;
		CREATE VIEW q AS SELECT a.ts, a.Pat_ID, Heartbeat, Antenna_ID FROM alarming a [RANGE 1s], places p [PARTITION BY Pat_ID ROWS 1] WHERE a.Pat_ID = p.Pat_ID;`
}

const threeMotes = `INSERT INTO system.nodes (name, type) VALUES (1, 'mica2'), (2, 'mica2'), (3, 'mica2'); CREATE LINK "1" TO base; CREATE LINK "2" TO "1"; CREATE LINK "3" TO "1";`

// average reads the first three of the TelosB motes of examples/heat.
func average(t testing.TB) string {
	log := filepath.Join(t.TempDir(), "log.csv")
	newRig(t, `COPY (SELECT TIMESTAMP '2010-05-09' + reading * 5s AS ts, mote_id AS mote, temperature AS temp FROM '../../examples/heat/data.csv'
		WHERE mote_id <= 3 AND reading <= 2400 ORDER BY ts, mote) TO '`+log+`'`)
	return threeMotes + `CREATE STREAM sensors WITH (path = '` + log + `', node_column = 'mote', interval = '5s');
		CREATE VIEW q AS SELECT window_end, count(*) AS n, avg(temp) AS mean FROM sensors [TUMBLING 5 MINUTES];`
}

// With -v it prints the figures of docs/targets.md.
func TestProgramsOnTheATmega128(t *testing.T) {
	for _, c := range []struct {
		name   string
		script func(testing.TB) string
		// runs has words of what is to be on the last mote.
		runs string
	}{{"earthquake", earthquake, "Filter Ratio > 4"}, {"hospital", hospital, "Filter Heartbeat"}, {"average", average, "merge)"}} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, c.script(t))
			on := r.atmega128()
			motes, err := r.export()
			check(t, err)
			if code := r.read("out", motes[len(motes)-1].Folder, "query.c"); !strings.Contains(code, c.runs) {
				t.Fatalf("the mote does not run %s", c.runs)
			}
			r.replay(motes, on)
			if rows := r.expectAnswer(1e-4); rows < 10 {
				t.Errorf("there are only %d rows", rows)
			}
			for _, d := range motes {
				t.Logf("%s: flash %d, RAM %d of %d estimated, stack %d, %d cycles a sample", d.Name, d.flash, d.ram, d.Estimate, d.stack, d.cycles/d.samples)
				if d.ram+d.stack > 4096 {
					t.Errorf("the node %s takes %d bytes of RAM", d.Name, d.ram+d.stack)
				}
			}
		})
	}
}

// The planner's cycles are read off the energy that it expects of a processor, at a joule for each.
func TestCyclesAreCalibrated(t *testing.T) {
	const samples = 600
	log := recorded(t, "ts,k,v", samples, func(i int, dice *rand.Rand) string {
		return fmt.Sprintf("%d,%d,%.2f\n", epoch+i, dice.IntN(4), 20+dice.Float64())
	})
	for _, query := range []string{
		"CREATE VIEW q AS SELECT v FROM s WHERE v > 30",
		"CREATE VIEW q AS SELECT v FROM s WHERE v * 1.8 + 32 > 90 OR k * 2 > 10",
		"CREATE VIEW q AS SELECT v FROM s WHERE sqrt(v) / 3 > 30",
		"CREATE VIEW q AS SELECT avg(v) FROM s [TUMBLING 1min]",
		"CREATE VIEW q AS SELECT k, count(*), max(v), variance(v) FROM s [TUMBLING 1min] GROUP BY k",
		"CREATE VIEW q AS SELECT avg(v) FROM s [RANGE 5min SLIDE 1min]",
		"CREATE VIEW q AS SELECT avg(v) FROM s [ROWS 10] HAVING avg(v) > 30",
		`query q = Sense[stream=s] -> Select[field=v] -> ([type="duplicate"] EWMA[gain=0.5] | EWMA[gain=0.1]) -> Ratio -> Threshold[value=4]`,
	} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			r := newRig(t, `CREATE NODE TYPE counting WITH (like = 'mica2', cycle_energy = '1J', battery = 'mains'); CREATE NODE TYPE idle WITH (operators = 'none');
				CREATE NODE m WITH (type = 'counting'); CREATE OR REPLACE NODE base WITH (type = 'idle'); CREATE LINK m TO base;
				CREATE STREAM s (ts TIMESTAMP, k INT, v DOUBLE) WITH (path = '`+log+`', time_format = 'epoch_s', interval = '1s', node = 'm'); ANALYZE s;`+query)
			on := r.atmega128()
			motes, err := r.export()
			check(t, err)
			r.replay(motes, on)
			r.do("SIMULATE q")
			joules, err := strconv.ParseFloat(r.do("SELECT cpu_joules FROM system.simulation WHERE node = 'm'")[0][0], 64)
			check(t, err)
			measured, expected := float64(motes[0].cycles)/samples, joules/samples
			if t.Logf("%.0f cycles a sample, and %.0f expected: %s", measured, expected, query); expected < measured/1.5 || expected > measured*1.5 {
				t.Fail()
			}
		})
	}
}
