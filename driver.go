package moteql

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"

	"github.com/moteql/moteql/internal/script"
)

func init() { sql.Register("moteql", sqlDriver{}) }

type sqlDriver struct{}

// OpenConnector opens one DB for all connections of a sql.DB.
func (sqlDriver) OpenConnector(dir string) (driver.Connector, error) {
	db, err := open(dir)
	if err != nil {
		return nil, err
	}
	return connector{db: db, owner: true}, nil
}

// Open is for wrappers that know no connectors. Its connection has a DB to itself.
func (sqlDriver) Open(dir string) (driver.Conn, error) {
	db, err := open(dir)
	if err != nil {
		return nil, err
	}
	return &conn{connector: connector{db: db, owner: true}}, nil
}

// Connector lets database/sql reach this DB, with its rows, functions and
// settings: sql.OpenDB(db.Connector()). Closing that sql.DB leaves db open.
func (db *DB) Connector() driver.Connector { return connector{db: db} }

// connector's connections all use the DB's own session, so that a SET holds
// whichever of them the pool picks next.
type connector struct {
	db    *DB
	owner bool
}

func (c connector) Connect(context.Context) (driver.Conn, error) {
	return &conn{connector: connector{db: c.db}}, nil
}

func (connector) Driver() driver.Driver { return sqlDriver{} }

func (c connector) Close() error {
	if !c.owner {
		return nil
	}
	return c.db.Close()
}

type conn struct {
	connector
	transaction *Session // nil outside one
}

func (c *conn) session() *Session { return cmp.Or(c.transaction, c.db.session) }

func (c *conn) Ping(ctx context.Context) error {
	return c.db.use(ctx, c.db.backend.Ping)
}

func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

// BeginTx batches writes. Each statement sees those of the transaction, and what others have committed by then.
func (c *conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if level := sql.IsolationLevel(options.Isolation); level > sql.LevelReadCommitted {
		return nil, fmt.Errorf("transactions are Read Committed, and cannot be %s", level)
	} else if options.ReadOnly {
		return nil, errors.New("a transaction cannot be made read-only; each query sees a snapshot without one")
	}
	err := c.db.use(ctx, func(ctx context.Context) error {
		inner, err := c.db.session.inner.Begin(ctx)
		if err == nil {
			c.transaction = &Session{c.db, inner}
		}
		return err
	})
	return transaction{c, logWarnings(ctx)}, err
}

type transaction struct {
	*conn
	ctx context.Context
}

func (t transaction) Commit() error {
	return t.end(func(ctx context.Context, s backendSession) error {
		warnings, err := s.Commit(ctx)
		for _, warning := range warnings {
			warningHandler(t.ctx)(warning)
		}
		return err
	})
}

func (t transaction) Rollback() error {
	return t.end(func(_ context.Context, s backendSession) error {
		s.Rollback()
		return nil
	})
}

func (t transaction) end(work func(context.Context, backendSession) error) error {
	s := t.transaction.inner
	t.transaction = nil
	err := t.db.use(context.WithoutCancel(t.ctx), func(ctx context.Context) error { return work(ctx, s) })
	if errors.Is(err, ErrClosed) {
		s.Rollback()
	}
	return err
}

// CheckNamedValue leaves values as they are: the default would turn a duration into an integer.
func (c *conn) CheckNamedValue(arg *driver.NamedValue) error {
	if arg.Name != "" {
		return fmt.Errorf("the argument %s has a name, but parameters are ? or $1", arg.Name)
	}
	return nil
}

func (c *conn) Prepare(text string) (driver.Stmt, error) {
	statements, err := script.Parse(text)
	if err != nil {
		return nil, err
	}
	return &prepared{c, statements}, nil
}

// prepared is planned anew at each run, so it follows changes to streams and settings.
type prepared struct {
	conn       *conn
	statements script.Script
}

func (p *prepared) NumInput() int { return p.statements.Parameters() }

func (p *prepared) Close() error { return nil }

func (p *prepared) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	result, err := p.conn.session().exec(logWarnings(ctx), p.statements, unnamed(args))
	if err != nil {
		return nil, err
	}
	return driver.RowsAffected(result.RowsAffected), nil
}

func (p *prepared) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := p.conn.session().query(logWarnings(ctx), p.statements, unnamed(args))
	if err != nil {
		return nil, err
	}
	return &cursor{rows: rows}, nil
}

func (p *prepared) Exec(args []driver.Value) (driver.Result, error) {
	return p.ExecContext(context.Background(), numbered(args))
}

func (p *prepared) Query(args []driver.Value) (driver.Rows, error) {
	return p.QueryContext(context.Background(), numbered(args))
}

func numbered(args []driver.Value) []driver.NamedValue {
	out := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		out[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	return out
}

func unnamed(args []driver.NamedValue) []any {
	out := make([]any, len(args))
	for i, arg := range args {
		out[i] = arg.Value
	}
	return out
}

// logWarnings keeps rows from going missing unnoticed, as database/sql has no place for warnings.
func logWarnings(ctx context.Context) context.Context {
	if warningHandler(ctx) != nil {
		return ctx
	}
	return WithWarnings(ctx, func(warning string) { slog.WarnContext(ctx, "moteql: "+warning) })
}
