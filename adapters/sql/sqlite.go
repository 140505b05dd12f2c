package sql

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/connector"
	"github.com/moteql/moteql/internal/literal"
)

const (
	describeSQLite = `SELECT
		(SELECT json_group_array(name) FROM pragma_table_info(?1)),
		(SELECT json_group_array(json(names) ORDER BY n) FROM (
			SELECT json_group_array(c.name) AS names, count(*) AS n FROM pragma_index_list(?1) AS i, pragma_index_info(i.name) AS c
			WHERE i."unique" AND NOT i.partial GROUP BY i.name HAVING count(c.name) = count(*)))`
	// sqliteTime has a fixed width, so that its text sorts by time.
	sqliteTime = "2006-01-02T15:04:05.000000000Z"
)

type sqlite struct {
	conn     *sqlite3.Conn
	path     string
	identity os.FileInfo
}

func openSQLite(path string, timeout time.Duration) (database, error) {
	// An absolute path is neither a URI nor :memory:.
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	s := &sqlite{path: path}
	if s.conn, err = sqlite3.OpenFlags(path, sqlite3.OPEN_READWRITE|sqlite3.OPEN_CREATE); err != nil {
		return nil, err
	}
	s.identity, err = os.Stat(path)
	if err = errors.Join(err, s.conn.BusyTimeout(timeout)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (*sqlite) typeName(t batch.Type) string {
	switch t {
	case batch.Bool:
		return "BOOLEAN"
	case batch.Int, batch.Duration:
		return "INTEGER"
	case batch.Double:
		return "REAL"
	case batch.Blob:
		return "BLOB"
	}
	return "TEXT"
}

func (*sqlite) parameterSign() string { return "?" }

func (s *sqlite) describe(ctx context.Context, name []string) (table, error) {
	defer s.conn.SetInterrupt(s.conn.SetInterrupt(ctx))
	t := table{name: quote(name[0])}
	// Only EXTRA syncs the journal's deletion, which is the commit. It is set here, as it may wait for a lock.
	if err := s.conn.Exec("PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON"); err != nil {
		return t, err
	}
	query, _, err := s.conn.Prepare(describeSQLite)
	if err != nil {
		return t, err
	}
	defer func() { _ = query.Close() }()
	if err := query.BindText(1, name[0]); err != nil || !query.Step() {
		return t, errors.Join(err, query.Err())
	}
	err = errors.Join(json.Unmarshal([]byte(query.ColumnText(0)), &t.columns), json.Unmarshal([]byte(query.ColumnText(1)), &t.keys))
	return t, err
}

func (s *sqlite) exec(ctx context.Context, statement string) error {
	defer s.conn.SetInterrupt(s.conn.SetInterrupt(ctx))
	return s.conn.Exec(statement)
}

func (s *sqlite) insert(ctx context.Context, in insertion, rows connector.Rows, n int) error {
	if info, err := os.Stat(s.path); err != nil || !os.SameFile(info, s.identity) {
		return errors.New("the file was moved or deleted")
	}
	defer s.conn.SetInterrupt(s.conn.SetInterrupt(ctx))
	tx, err := s.conn.BeginImmediate()
	if err != nil {
		return err
	}
	if err = s.insertEach(in, rows, n); err == nil {
		err = tx.Commit()
	}
	if err != nil && !s.conn.GetAutocommit() {
		if failed := tx.Rollback(); failed != nil {
			return failed
		}
	}
	return err
}

func (s *sqlite) insertEach(in insertion, rows connector.Rows, n int) error {
	statement, _, err := s.conn.Prepare(in.text)
	if err != nil {
		return err
	}
	defer func() { _ = statement.Close() }()
	for row := range n {
		for i := range in.columns {
			if err := bind(statement, i+1, rows.Cols[i], row); err != nil {
				return err
			}
		}
		if err := statement.Exec(); err != nil {
			return err
		}
	}
	return nil
}

func bind(s *sqlite3.Stmt, at int, v *batch.Vector, row int) error {
	if v.Type == batch.Null || v.IsNull(row) {
		return s.BindNull(at)
	}
	switch v.Type {
	case batch.Bool, batch.Int, batch.Duration:
		return s.BindInt64(at, v.Ints[row])
	case batch.Double:
		return s.BindFloat(at, v.Floats[row])
	case batch.Timestamp:
		return s.BindText(at, time.Unix(0, v.Ints[row]).UTC().Format(sqliteTime))
	case batch.Blob:
		if len(v.Bytes(row)) == 0 {
			// BindBlob takes nil for NULL.
			return s.BindZeroBlob(at, 0)
		}
		return s.BindBlob(at, v.Bytes(row))
	case batch.Array:
		return s.BindText(at, jsonArray(v.Bytes(row)))
	}
	return s.BindText(at, v.View(row))
}

// jsonArray writes infinities as SQLite's own JSON does.
func jsonArray(array []byte) string {
	var elements []string
	for _, x := range batch.Elements(nil, array) {
		text := "null"
		if !math.IsNaN(x) {
			text = strings.Replace(string(literal.AppendFloat(nil, x)), "inf", "9e999", 1)
		}
		elements = append(elements, text)
	}
	return "[" + strings.Join(elements, ",") + "]"
}

func (*sqlite) blamesRow(err error, in insertion) bool {
	if errors.Is(err, sqlite3.CONSTRAINT_NOTNULL) {
		// A column that the table requires and no row has is the fault of none.
		return slices.ContainsFunc(in.columns, func(column string) bool { return strings.HasSuffix(err.Error(), "."+column) })
	}
	return errors.Is(err, sqlite3.CONSTRAINT) || errors.Is(err, sqlite3.MISMATCH) || errors.Is(err, sqlite3.TOOBIG)
}

func (s *sqlite) Close() error { return s.conn.Close() }
