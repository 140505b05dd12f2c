package sql

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/connector"
)

// database is a connection to either kind.
type database interface {
	describe(ctx context.Context, name []string) (table, error)
	exec(ctx context.Context, statement string) error
	// insert commits all of the first n rows, or none.
	insert(ctx context.Context, in insertion, rows connector.Rows, n int) error
	// blamesRow reports whether an error of insert comes of some row's values, rather than of the table or the server.
	blamesRow(err error, in insertion) bool
	typeName(batch.Type) string
	parameterSign() string
	Close() error
}

type sender struct {
	database
	options algebra.Options
	address string
	table   []string
	timeout time.Duration

	schema    batch.Schema // that insertion is for
	insertion insertion
	// most is the rows to try at once. It shrinks around bad rows, so that each costs no whole batch.
	most int
}

func open(ctx context.Context, c connector.Config) (connector.Sender, error) {
	s := &sender{options: c.Options, table: tableOf(c.Options, c.Name), timeout: c.Duration("timeout", 30*time.Second), most: batch.DefaultRows}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	var err error
	if c.Has("path") {
		s.address = c.Get("path")
		s.database, err = openSQLite(s.address, s.timeout)
	} else if u, bad := parseURL(c.Get("url")); bad != nil {
		return nil, fmt.Errorf("url %w", bad)
	} else {
		s.address = "postgres://" + u.Host
		s.database, err = openPostgres(ctx, u, c)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", s.address, err)
	}
	return s, nil
}

func (s *sender) failure(err error) error {
	return fmt.Errorf("cannot insert into %s at %s: %w", strings.Join(s.table, "."), s.address, err)
}

// Send commits at most one transaction. It finds a bad row by halving, as a deferred constraint names none.
func (s *sender) Send(ctx context.Context, rows connector.Rows) (int, error) {
	if err := s.prepare(ctx, rows); err != nil {
		return 0, s.failure(err)
	}
	n := fitting(rows, min(rows.N, s.most))
	if n == 0 {
		return 0, &connector.Refusal{Cause: "the row for " + s.address + " is longer than the limit of 16 MiB"}
	}
	for ; ; n, s.most = n/2, n/2 {
		attempt, cancel := context.WithTimeout(ctx, s.timeout)
		err := s.insert(attempt, s.insertion, rows, n)
		cancel()
		switch {
		case err == nil:
			s.most = min(2*s.most, batch.DefaultRows)
			return n, nil
		case !s.blamesRow(err, s.insertion):
			return 0, s.failure(err)
		case n == 1:
			return 0, &connector.Refusal{Cause: s.failure(err).Error()}
		}
	}
}

// fitting returns how many of the first n rows are within the size of a message.
func fitting(rows connector.Rows, n int) int {
	for ; n > 0; n /= 2 {
		size := 0
		for _, v := range rows.Cols {
			if v.Type.Layout() == batch.BytesLayout {
				size += int(v.Offsets[n])
			}
		}
		if size <= connector.MaxMessage {
			break
		}
	}
	return n
}

// prepare looks at the table once for each schema. If the table changes, an error brings a new sender.
func (s *sender) prepare(ctx context.Context, rows connector.Rows) error {
	if slices.Equal(s.schema, rows.Schema) {
		return nil
	}
	if err := checkNames(s.options, slices.Concat(s.table, namesOf(rows))); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	t, err := s.describe(ctx, s.table)
	if err == nil && len(t.columns) == 0 {
		if err = s.exec(ctx, t.creation(rows, s.typeName)); err == nil {
			t, err = s.describe(ctx, s.table)
		}
	}
	if err != nil {
		return err
	}
	in, err := t.insertion(rows, s.parameterSign())
	if err == nil {
		s.insertion, s.schema = in, slices.Clone(rows.Schema)
	}
	return err
}
