package storage_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/durable"
	"github.com/moteql/moteql/internal/faulty"
	"github.com/moteql/moteql/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A row has a time, a key and a value that no other row has.
type row [3]int64

var (
	schema = batch.Schema{{Name: "ts", Type: batch.Timestamp}, {Name: "k", Type: batch.Int}, {Name: "v", Type: batch.Int}}
	small  = durable.Options{FlushBytes: 4 << 10, SegmentRows: 40}
)

func batchOfRows(rows []row) *batch.Batch {
	b := batch.New(schema.Types())
	for _, r := range rows {
		for i, x := range r {
			b.Cols[i].Ints = append(b.Cols[i].Ints, x)
		}
	}
	b.N = len(rows)
	return b
}

func rowsOf(b *batch.Batch) (rows []row) {
	for i := range b.N {
		rows = append(rows, row{b.Cols[0].Ints[i], b.Cols[1].Ints[i], b.Cols[2].Ints[i]})
	}
	return rows
}

func read(s durable.Store, l durable.Layout, bounds ...durable.Bound) (rows []row, err error) {
	view := s.Snapshot()
	defer view.Close()
	err = view.Read(durable.Request{Table: 1, Layout: l, Columns: l.All(), Bounds: bounds}).Each(func(b *batch.Batch) error {
		rows = append(rows, rowsOf(b)...)
		return nil
	})
	return rows, err
}

// A model has the rows that a table should, in the order in which they came.
type model struct {
	durable.Layout
	dice *rand.Rand
	rows []row
	next int64
}

func newModel(seed uint64) *model {
	dice := rand.New(rand.NewPCG(seed, 0))
	return &model{dice: dice, Layout: durable.Layout{Schema: schema, Time: min(0, dice.IntN(4)-1), Key: [][]int{nil, nil, {1}, {1, 0}}[dice.IntN(4)]}}
}

func (m *model) ordered(rows []row) []row {
	if rows = slices.Clone(rows); m.Time == 0 {
		slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a[0], b[0]) })
	}
	return rows
}

// step makes a transaction of random changes, and returns the rows that it should leave.
func (m *model) step(t *testing.T, s durable.Store) (after []row, err error) {
	txn := s.Begin()
	defer txn.Abort()
	after = slices.Clone(m.rows)
	for range 1 + m.dice.IntN(2) {
		if m.dice.IntN(6) > 0 {
			fresh := make([]row, []int{1, 3, 10, 100}[m.dice.IntN(4)])
			for i := range fresh {
				m.next++
				fresh[i] = row{m.next/4 - m.dice.Int64N([]int64{1, 5, 200}[m.dice.IntN(3)]), m.dice.Int64N(30), m.next}
				after = slices.DeleteFunc(after, func(old row) bool {
					return m.Key != nil && !slices.ContainsFunc(m.Key, func(c int) bool { return old[c] != fresh[i][c] })
				})
				after = append(after, fresh[i])
			}
			err = errors.Join(err, txn.Add(1, m.Layout, batchOfRows(fresh)))
			continue
		}
		bound := durable.Bound{Column: m.dice.IntN(3), Operator: ">=", Value: batch.IntOf(batch.Int, m.dice.Int64N(m.next/3+1))}
		bound.Value.Type = schema[bound.Column].Type
		doomed := func(r row) bool { return r[bound.Column] >= bound.Value.Int && r[2]%3 == 0 }
		after = slices.DeleteFunc(after, doomed)
		err = errors.Join(err, txn.Rewrite(t.Context(), 1, m.Layout, []durable.Bound{bound}, func(rows durable.Reader, keep func(*batch.Batch) error) (changed bool, err error) {
			err = rows.Each(func(b *batch.Batch) error {
				kept := slices.DeleteFunc(rowsOf(b), doomed)
				changed = changed || len(kept) < b.N
				return keep(batchOfRows(kept))
			})
			return changed, err
		}))
	}
	if err != nil {
		return after, err
	}
	return after, s.Commit(txn)
}

func TestAgainstAModel(t *testing.T) {
	seeds := uint64(120)
	if testing.Short() {
		seeds = 24
	}
	for seed := range seeds {
		m, disk := newModel(seed), durable.Disk(&faulty.Disk{})
		if seed%4 == 0 {
			disk = nil
		}
		s, err := storage.Open(disk, true, small)
		must(t, err)
		for step := range 25 {
			m.rows, err = m.step(t, s)
			must(t, err)
			switch n := m.dice.IntN(10); {
			case n < 2:
				must(t, s.Tidy(t.Context(), true))
			case n == 2 && disk != nil:
				crashed := disk.(*faulty.Disk).Crash(m.dice)
				must(t, s.Close())
				s, err = storage.Open(crashed, false, small)
				must(t, err)
				disk = crashed
			}
			bound := durable.Bound{Column: 2, Operator: ">=", Value: batch.IntOf(batch.Int, m.dice.Int64N(m.next+1)*int64(step%2))}
			fails := func(r row) bool { return r[2] < bound.Value.Int }
			got, err := read(s, m.Layout, bound)
			if want := slices.DeleteFunc(m.ordered(m.rows), fails); err != nil || !slices.Equal(slices.DeleteFunc(got, fails), want) {
				t.Fatalf("seed %d, step %d, %+v: error %v\ngot  %v\nwant %v", seed, step, m.Layout, err, got, want)
			}
		}
		must(t, s.Close())
	}
}

// Each call that changes the disk fails in turn: once, or from then on until the power goes.
func TestEachDiskCallFails(t *testing.T) {
	counts := []int{1, math.MaxInt / 2}
	if os.Getenv("MOTEQL_TEST_ALL") != "" {
		counts = append(counts, 3)
	}
	stride := 1
	if testing.Short() {
		stride = 11
	}
	for _, count := range counts {
		// The last round is the first in which no call has had its turn to fail.
		skip := 0
		for more := true; more; skip += stride {
			m, disk := newModel(5), &faulty.Disk{}
			disk.Fail(skip, count)
			s, err := storage.Open(disk, true, durable.Options{FlushBytes: 1 << 20, SegmentRows: 40})
			opened := err == nil
			var doubtful [][]row // what transactions that failed would have left, since the last that did not
			for step := 0; step < 12 && opened; step++ {
				if after, err := m.step(t, s); err == nil {
					m.rows, doubtful = after, nil
				} else if doubtful = append(doubtful, after); !strings.Contains(err.Error(), "the disk is full") {
					t.Fatalf("call %d: %v", skip, err)
				}
				if step%4 == 3 {
					_ = s.Tidy(t.Context(), true) // it may be the one to fail
				}
				if got, err := read(s, m.Layout); err != nil || !slices.Equal(got, m.ordered(m.rows)) {
					t.Fatalf("call %d × %d, step %d: error %v, and %d rows of %d", skip, count, step, err, len(got), len(m.rows))
				}
			}
			more = disk.Calls() > skip
			again, err := storage.Open(disk.Crash(rand.New(rand.NewPCG(uint64(skip), 1))), !opened, small)
			if err != nil {
				t.Fatalf("call %d × %d: %v", skip, count, err)
			}
			got, err := read(again, m.Layout)
			if err != nil || !slices.ContainsFunc(append(doubtful, m.rows), func(rows []row) bool { return slices.Equal(got, m.ordered(rows)) }) {
				t.Fatalf("call %d × %d: after the crash, error %v, and %d rows of %d", skip, count, err, len(got), len(m.rows))
			}
			if must(t, again.Close()); opened {
				must(t, s.Close())
			}
		}
		if skip < 100 {
			t.Errorf("only %d calls were tried", skip)
		}
	}
}

func add(t *testing.T, s durable.Store, l durable.Layout, rows ...row) {
	txn := s.Begin()
	if err := errors.Join(txn.Add(1, l, batchOfRows(rows)), s.Commit(txn)); err != nil {
		t.Error(err)
	}
}

// A full disk can leave a log file that was never used, and whose name says that it has the next records.
func TestAnUnusedLogFileHidesNoRecord(t *testing.T) {
	disk, l := &faulty.Disk{}, durable.Layout{Schema: schema}
	s, err := storage.Open(disk, true, durable.Options{})
	must(t, err)
	txn := s.Begin()
	txn.Hold("reader", 1)
	must(t, s.Commit(txn))
	_, err = disk.Open("000000000002.log", true)
	must(t, err)
	add(t, s, l, row{1, 1, 1})
	add(t, s, l, row{2, 2, 2})
	must(t, s.Close())

	s, err = storage.Open(disk, false, durable.Options{})
	must(t, err)
	tail := s.TailFrom(1)
	for position := range int64(3) {
		if r, err := tail.Next(); err != nil || r.Position != position+1 {
			t.Fatalf("got %+v and error %v, want the record %d", r, err, position+1)
		}
	}
	must(t, s.Close())
}

// Every transaction adds two rows, so a reader must always see an even number, and a tail each record once.
func TestWritersReadersAndTails(t *testing.T) {
	const writers, each = 4, 300
	l := durable.Layout{Schema: schema}
	s, err := storage.Open(&faulty.Disk{}, true, small)
	must(t, err)
	tail, view := s.Tail()
	view.Close()
	var running sync.WaitGroup
	for w := range int64(writers) {
		running.Go(func() {
			for i := range int64(each) {
				add(t, s, l, row{i, w, 1}, row{each - i, w, -1})
			}
		})
	}
	for rows := []row{}; len(rows) < 2*writers*each && !t.Failed(); {
		if rows, err = read(s, l); err != nil || len(rows)%2 != 0 {
			t.Errorf("a snapshot has %d rows; error %v", len(rows), err)
		}
	}
	running.Wait()
	var seen [writers]int64
	for range writers * each {
		record, err := tail.Await(t.Context())
		must(t, err)
		must(t, record.Changes[0].NewRows(l, func(b *batch.Batch) error {
			r := rowsOf(b)[0]
			if seen[r[1]]++; r[0] != seen[r[1]]-1 {
				return fmt.Errorf("the tail has %v after %d of that writer", r, seen[r[1]]-1)
			}
			return nil
		}))
	}
	tail.Close()
	must(t, s.Close())
}

// Whichever byte of a file is changed, the answer is right or the error names the file. Only the log's last write can pass for torn.
func TestDamage(t *testing.T) {
	dir, l := t.TempDir(), durable.Layout{Schema: schema}
	s, err := storage.Open(durable.Folder(dir), true, durable.Options{})
	must(t, err)
	want := []row{{1, 1, 1}, {2, 2, 2}, {3, 3, 3}, {4, 4, 4}}
	add(t, s, l, want[:2]...)
	must(t, s.Tidy(t.Context(), true))
	add(t, s, l, want[2])
	add(t, s, l, want[3])
	defer func() { must(t, s.Close()) }()
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		must(t, err)
		for at := -2; at < len(data); at += 1 + max(0, at)%23 {
			copied := filepath.Join(t.TempDir(), "data")
			must(t, os.CopyFS(copied, os.DirFS(dir)))
			path, damaged := filepath.Join(copied, entry.Name()), slices.Clone(data)
			if at >= 0 {
				damaged[at] ^= 0x10
			} else {
				damaged = data[:len(data)-3]
			}
			if must(t, os.WriteFile(path, damaged, 0o600)); at == -2 {
				must(t, os.Remove(path))
			}
			var got []row
			findings, torn, checked := storage.Check(t.Context(), durable.Folder(copied))
			other, err := storage.Open(durable.Folder(copied), false, durable.Options{})
			if err == nil {
				got, err = read(other, l)
				must(t, other.Close())
			}
			if torn && err == nil && (at == -1 || at >= len(data)/2) && slices.Equal(got, want[:3]) {
				continue
			}
			for _, f := range findings {
				checked = errors.Join(checked, errors.Join(f.Faults...))
			}
			if !strings.Contains(fmt.Sprint(err), path) || !strings.Contains(fmt.Sprint(checked), path) {
				t.Fatalf("byte %d of %s: got %v and the error %v; check says %v", at, entry.Name(), got, err, checked)
			}
		}
	}
}

func TestUpkeepBoundsTheFiles(t *testing.T) {
	disk, l := &faulty.Disk{}, durable.Layout{Schema: schema, Retention: 100}
	s, err := storage.Open(disk, true, small)
	must(t, err)
	for i := range int64(500) {
		add(t, s, l, row{i, 0, i})
		must(t, s.Tidy(t.Context(), true))
	}
	rows, err := read(s, l)
	names, _ := disk.List()
	if must(t, errors.Join(err, s.Close())); len(rows) != 101 || rows[0][0] != 399 || len(names) > 16 || s.Extent(1).Rows > 150 {
		t.Errorf("%d rows are read and %d are stored, in the files %v", len(rows), s.Extent(1).Rows, names)
	}
}
