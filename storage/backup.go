package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/durable"
)

func (s *store) Backup(ctx context.Context, to durable.Disk) error {
	if err := s.lockUpkeep(ctx); err != nil {
		return err
	}
	defer s.unlockUpkeep()
	m, err := s.reshape(nil)
	if err != nil {
		return err
	}
	for _, t := range m.Tables {
		for _, r := range t.Runs {
			from := openSegment(s.disk, r)
			if err := writeFile(to, segmentName(r.Number), func(w io.Writer) error {
				return from.eachBlock(func(block []byte) error {
					_, err := w.Write(block)
					return errors.Join(err, ctx.Err())
				})
			}); err != nil {
				return err
			}
		}
	}
	// The log and the segments that it names are for the queries that have yet to read them.
	s.mu.Lock()
	var names []string
	for _, first := range s.logFiles {
		if first <= m.Position {
			names = append(names, logName(first))
		}
	}
	s.mu.Unlock()
	for _, r := range m.Retired {
		names = append(names, segmentName(r.Number))
	}
	for _, name := range names {
		if err := readFile(s.disk, name, func(file *io.SectionReader) error {
			return writeFile(to, name, func(w io.Writer) error {
				_, err := io.Copy(w, file)
				return errors.Join(err, ctx.Err())
			})
		}); err != nil && !errors.Is(err, fs.ErrNotExist) { // one that has just been swept is not needed
			return err
		}
	}
	if err = writeFile(to, logName(m.Position+1), func(io.Writer) error { return nil }); err == nil {
		_, err = m.write(to)
	}
	return err
}

func (s *segment) eachBlock(use func([]byte) error) error {
	buffer := make([]byte, 16*blockBytes)
	for at := int64(0); at < s.run.Size; at += int64(len(buffer)) {
		part := buffer[:min(int64(len(buffer)), s.run.Size-at)]
		if _, err := s.ReadAt(part, at); err != nil {
			return s.blame(err)
		} else if err := use(part); err != nil {
			return err
		}
	}
	return nil
}

// Check reads every byte that a store needs, and changes none. torn says that the log ends in an unfinished write, which is no fault.
func Check(ctx context.Context, disk durable.Disk) (findings []durable.Finding, torn bool, err error) {
	s := newStore(disk, durable.Options{})
	names, err := disk.List()
	if err == nil {
		_, torn, err = s.load(names)
	}
	if err != nil {
		return nil, false, err
	}
	for _, id := range slices.Sorted(maps.Keys(s.Tables)) {
		t, f := s.Tables[id], durable.Finding{Table: id, Extent: s.Extent(id)}
		for _, r := range t.Runs {
			if err := s.checkRun(ctx, t.Layout, r); err != nil {
				f.Faults = append(f.Faults, err)
			}
		}
		findings = append(findings, f)
	}
	tail := s.tail(s.floor())
	for record := (&record{}); record != nil && err == nil; {
		for _, c := range record.Changes {
			for i := 0; i < len(c.Added) && s.Tables[c.Table] != nil && err == nil; i++ {
				if !slices.ContainsFunc(s.Tables[c.Table].Runs, func(r *run) bool { return r.Number == c.Added[i].Number }) {
					err = s.checkRun(ctx, s.Tables[c.Table].Layout, c.Added[i])
				}
			}
		}
		if err == nil {
			record, err = tail.nextRecord()
		}
	}
	if err != nil {
		findings = append(findings, durable.Finding{Faults: []error{err}})
	}
	return findings, torn, ctx.Err()
}

func (s *store) checkRun(ctx context.Context, l durable.Layout, r *run) error {
	if r.Size == 0 {
		return nil
	} else if err := openSegment(s.disk, r).eachBlock(func([]byte) error { return ctx.Err() }); err != nil {
		return err
	}
	l.Retention = 0
	return s.newReader(emptyTable(l), []*run{r}, everyRun, durable.Request{Layout: l, Columns: l.All()}).Each(func(*batch.Batch) error { return ctx.Err() })
}
