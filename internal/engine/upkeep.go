package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/moteql/moteql/catalog"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/durable"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/storage"
)

func dataOf(dir string) durable.Folder { return durable.Folder(filepath.Join(dir, "data")) }

// upkeep carries out BACKUP or CHECKPOINT.
func (r *run) upkeep(c meta.Bound) error {
	e := r.engine
	if c.Name == "" {
		if err := r.checkpoint(true); err != nil {
			return err
		}
		return e.store.Tidy(r.ctx, false)
	} else if e.dir == "" {
		return errors.New("a database in memory has no files to back up\nhint: open it with --db, or save rows with COPY")
	} else if strings.HasPrefix(c.Name+string(filepath.Separator), e.dir+string(filepath.Separator)) {
		return c.Locate(errors.New("a backup cannot go into the database's own directory"))
	}
	e.defining.Lock()
	defer e.defining.Unlock()
	if err := e.catalog.Backup(c.Name, func() error { return e.store.Backup(r.ctx, dataOf(c.Name)) }); err != nil {
		return c.Locate(fmt.Errorf("cannot back up: %w", err))
	}
	return nil
}

var storageTable = systemTable{"system.storage", columns("stream, rows INT, segments INT, bytes INT"),
	func(r *run, add func(...batch.Value)) {
		for _, s := range r.engine.catalog.Streams() {
			if x := r.engine.store.Extent(s.ID); s.ID != 0 && !s.Passing() && !s.File() {
				add(text(s.Name), integer(x.Rows), integer(x.Segments), integer(x.Bytes))
			}
		}
	}}

// Check reads all of a database that is not open, and runs no query. It returns a line for each stream, and an error for each fault.
func Check(ctx context.Context, dir string) (lines []string, err error) {
	if err := catalog.Exists(dir); err != nil {
		return nil, err
	}
	c, err := catalog.Open(dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	findings, torn, err := storage.Check(ctx, dataOf(dir))
	streams := c.Streams()
	for _, f := range findings {
		if i := slices.IndexFunc(streams, func(s *meta.Stream) bool { return s.ID == f.Table }); i >= 0 && f.Table != 0 {
			verdict := "ok"
			if len(f.Faults) > 0 {
				verdict = "DAMAGED"
			}
			lines = append(lines, fmt.Sprintf("%s: %s, %s, %s: %s", streams[i].Name, literal.Count(f.Rows, "row"), literal.Count(int64(f.Segments), "segment"), humanize.IBytes(uint64(f.Bytes)), verdict))
		}
		for _, fault := range f.Faults {
			err = errors.Join(err, errors.New(firstLine(fault)))
		}
	}
	if slices.Sort(lines); torn {
		lines = append(lines, "the log ends in a write that did not finish, which will be cut off; nothing that was acknowledged is lost")
	}
	return lines, err
}
