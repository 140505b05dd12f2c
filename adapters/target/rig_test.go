//go:build unix

package target_test

import (
	"bytes"
	"cmp"
	"database/sql"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/moteql/moteql"
)

var testsAll = os.Getenv("MOTEQL_TEST_ALL") == "1"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// need skips a test that lacks a program, or under make test-all fails it.
func need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			lacks(t, err)
		}
	}
}

func lacks(t testing.TB, cause error) {
	t.Helper()
	if testsAll {
		t.Fatal(cause)
	}
	t.Skip(cause)
}

// A rig is a database, and a folder to export to.
type rig struct {
	testing.TB
	db  *sql.DB
	dir string
}

func newRig(t testing.TB, script string) *rig {
	db, err := sql.Open("moteql", "")
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	r := &rig{t, db, t.TempDir()}
	r.do(script)
	return r
}

func (r *rig) path(names ...string) string {
	return filepath.Join(append([]string{r.dir}, names...)...)
}

func (r *rig) read(names ...string) string {
	r.Helper()
	data, err := os.ReadFile(r.path(names...))
	check(r, err)
	return string(data)
}

// try returns the rows of a script's last statement. NULL is "".
func (r *rig) try(script string) (table [][]string, err error) {
	rows, err := r.db.QueryContext(moteql.WithWarnings(r.Context(), func(warning string) { r.Log(warning) }), script)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, rows.Err(), rows.Close()) }()
	columns, err := rows.Columns()
	for err == nil && rows.Next() {
		cells, targets, row := make([]sql.NullString, len(columns)), []any{}, []string{}
		for i := range cells {
			targets = append(targets, &cells[i])
		}
		err = rows.Scan(targets...)
		for _, c := range cells {
			row = append(row, c.String)
		}
		table = append(table, row)
	}
	return table, err
}

func (r *rig) do(script string) [][]string {
	r.Helper()
	rows, err := r.try(script)
	if err != nil {
		r.Fatalf("%s\n%v", script, err)
	}
	return rows
}

func (r *rig) expectError(script, want string) {
	r.Helper()
	if _, err := r.try(script); err == nil || !strings.Contains(err.Error(), want) {
		r.Errorf("%s\n got: %v\nwant: %s", script, err, want)
	}
}

func (r *rig) run(dir string, input []byte, program string, args ...string) (stdout []byte, stderr string) {
	r.Helper()
	var errors bytes.Buffer
	cmd := exec.CommandContext(r.Context(), program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, bytes.NewReader(input), &errors
	stdout, err := cmd.Output()
	if err != nil {
		r.Fatalf("%s %s: %v\n%s", program, args, err, &errors)
	}
	return stdout, errors.String()
}

// A device is a mote of an export, with what has been measured of it.
type device struct {
	Name, Target, Folder string
	Number               int
	Estimate             int `json:"memory_bytes"`

	flash, ram, stack, cycles, samples int
}

// export writes the query q so that its base reads the file capture. It returns the motes, each after those that send to it.
func (r *rig) export() (motes []*device, err error) {
	check(r, os.WriteFile(r.path("capture"), nil, 0o600))
	if _, err := r.try(fmt.Sprintf("EXPORT q TO '%s' WITH (path = '%s')", r.path("out"), r.path("capture"))); err != nil {
		return nil, err
	}
	return r.motes(), nil
}

func (r *rig) motes() (motes []*device) {
	var manifest struct {
		Nodes   []*device
		Streams []struct{ Route []string }
	}
	check(r, json.Unmarshal([]byte(r.read("out", "manifest.json")), &manifest))
	depth := map[string]int{}
	for range manifest.Nodes {
		for _, s := range manifest.Streams {
			for i, name := range s.Route[1:] {
				depth[name] = max(depth[name], depth[s.Route[i]]+1)
			}
		}
	}
	motes = slices.DeleteFunc(manifest.Nodes, func(d *device) bool { return d.Target != "c" })
	slices.SortStableFunc(motes, func(a, b *device) int { return depth[a.Name] - depth[b.Name] })
	return motes
}

// A board builds a mote's folder for a recording, and runs it on one.
type board func(r *rig, d *device, recording []byte) (packets []byte)

func posix(r *rig, d *device, recording []byte) []byte {
	dir := r.path("out", d.Folder)
	r.run(dir, nil, "make", "BOARD=posix", "MAIN=replay", "CC=gcc", "CFLAGS=-O0 -pedantic -fsanitize=address,undefined -fno-sanitize-recover=all")
	packets, _ := r.run(dir, recording, "./mote.elf")
	return packets
}

// build compiles a mote for the ATmega128, and holds its size against the planner's estimate.
func (r *rig) build(d *device, main string) {
	r.Helper()
	dir := r.path("out", d.Folder)
	r.run(dir, nil, "make", "BOARD=atmega128", "MAIN="+main)
	sizes, _ := r.run(dir, nil, "avr-size", "mote.elf")
	var text, data, bss int
	_, err := fmt.Sscan(strings.Split(string(sizes), "\n")[1], &text, &data, &bss)
	check(r, err)
	if d.flash, d.ram = text+data, data+bss; d.ram > d.Estimate {
		symbols, _ := r.run(dir, nil, "avr-objdump", "-t", "-j", ".data", "-j", ".bss", "mote.elf")
		r.Errorf("the node %s takes %d bytes, and the planner has said %d\n%s", d.Name, d.ram, d.Estimate, symbols)
	}
}

// simulator builds testdata/simulator.c.
func (r *rig) simulator() string {
	need(r, "make", "gcc", "avr-gcc", "avr-size")
	if out, err := exec.CommandContext(r.Context(), "gcc", "-O2", "-o", r.path("simulator"), "testdata/simulator.c", "-lsimavr").CombinedOutput(); err != nil {
		lacks(r, fmt.Errorf("cannot build with libsimavr: %s", out))
	}
	return r.path("simulator")
}

func (r *rig) atmega128() board {
	simulator := r.simulator()
	return func(r *rig, d *device, recording []byte) []byte {
		r.build(d, "replay")
		packets, figures := r.run(r.path("out", d.Folder), recording, simulator, "mote.elf")
		_, err := fmt.Sscanf(figures[strings.LastIndex(figures, "cycles"):], "cycles %d stack %d", &d.cycles, &d.stack)
		check(r, err)
		r.build(d, "sample")
		return packets
	}
}

// An event is a line of a recording.
type event struct {
	at   int64
	line string
}

var listed = regexp.MustCompile(`Sensor (\d+) is (\S+),|Channel \d+ is (\S+) (\w+)`)

// readings selects what query.h says that a mote samples. A stream with a column mote has that as its node_column.
func (r *rig) readings(d *device) (events []event) {
	var queries []string
	for _, match := range listed.FindAllStringSubmatch(r.read("out", d.Folder, "query.h"), -1) {
		if match[1] != "" {
			queries = append(queries, fmt.Sprintf("SELECT %s, epoch_ns(ts) FROM %s", match[1], match[2]))
			if _, err := r.try("SELECT mote FROM " + match[2] + " LIMIT 0"); err == nil {
				queries[len(queries)-1] += " WHERE mote = " + d.Name
			}
		} else {
			queries[len(queries)-1] = strings.Replace(queries[len(queries)-1], " FROM", ", "+match[3]+" FROM", 1)
		}
	}
	for _, query := range queries {
		for _, row := range r.do(query) {
			at, err := strconv.ParseInt(row[1], 10, 64)
			check(r, err)
			events = append(events, event{at, strings.Join(row, ",") + "\n"})
		}
	}
	return events
}

// headerOf returns the node that is to hear a packet, and the time of its first record.
func headerOf(line []byte) (hop int, at int64) {
	packet := bytes.NewBufferString(strings.NewReplacer("}*", "\n", "}-", "\r", "}]", "}").Replace(string(line)))
	number := func() uint64 { x, _ := binary.ReadUvarint(packet); return x }
	hop, _, _ = int(number()), number(), number()
	packet.Next(2)
	head := number()
	step, _ := binary.ReadVarint(packet)
	return hop, step*int64(math.Pow(1000, float64(head&3))) - int64(head>>2&1)
}

// replay runs the motes on their readings and on one another's packets, and leaves those for MoteQL in the file capture.
func (r *rig) replay(motes []*device, on board) {
	heard := map[int][]event{}
	var capture []byte
	for _, d := range motes {
		events := r.readings(d)
		d.samples, events = len(events), append(events, heard[d.Number]...)
		slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.at, b.at) })
		var recording []byte
		for _, e := range events {
			recording = append(recording, e.line...)
		}
		latest := int64(math.MinInt64)
		for line := range bytes.Lines(on(r, d, recording)) {
			hop, at := headerOf(line)
			if latest = max(latest, at); slices.ContainsFunc(motes, func(d *device) bool { return d.Number == hop }) {
				heard[hop] = append(heard[hop], event{latest, ">" + string(line)})
			} else {
				capture = append(capture, line...)
			}
		}
	}
	check(r, os.WriteFile(r.path("capture"), capture, 0o600))
}

// expectAnswer compares the rest of the plan on the capture with q in one process, row for row. It returns their number.
func (r *rig) expectAnswer(tolerance float64) int {
	r.Helper()
	got, want := r.do(r.read("out", "base", "query.sql")+"SELECT * FROM q_exported"), r.do("SELECT * FROM q")
	for i := range min(len(got), len(want)) {
		if !slices.EqualFunc(got[i], want[i], func(a, b string) bool { return a == b || near(a, b, tolerance) }) {
			r.Fatalf("row %d is %q, and in the engine %q", i+1, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		r.Fatalf("there are %d rows, and in the engine %d", len(got), len(want))
	}
	return len(want)
}

// near is false of two whole numbers that differ.
func near(a, b string, tolerance float64) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return errX == nil && errY == nil && strings.ContainsAny(a+b, ".e") && math.Abs(x-y) <= tolerance*max(1, math.Abs(y))
}
