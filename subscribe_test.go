package moteql_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/moteql/moteql"
)

func subscribe(t *testing.T, db *moteql.DB, query string) *moteql.Rows {
	t.Helper()
	rows, err := db.Query(t.Context(), "SUBSCRIBE "+query)
	check(t, err)
	return rows
}

// wantNext waits for as many rows of one column as there are in want.
func wantNext(t *testing.T, rows *moteql.Rows, want ...string) {
	t.Helper()
	var got []string
	for len(got) < len(want) && rows.Next() {
		column := rows.RecordBatch().Column(0)
		for i := range column.Len() {
			got = append(got, column.ValueStr(i))
		}
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("got %v and error %v, want %v", got, rows.Err(), want)
	}
}

func TestSubscribersGetEveryRowOnce(t *testing.T) {
	const total = 120
	for _, dir := range []string{"", t.TempDir()} {
		db := open(t, dir)
		exec(t, db, withOutput)
		var want []string
		var writing sync.WaitGroup
		turns := make(chan struct{}, total)
		writing.Go(func() {
			defer close(turns)
			for i := range total {
				want = append(want, fmt.Sprint(i))
				err := db.AppendRows(t.Context(), "s", []any{time.Unix(int64(i/2), 0), 1, i})
				if i%50 == 49 && err == nil {
					_, err = db.Exec(t.Context(), "CHECKPOINT")
				}
				if err != nil {
					t.Error(err)
				} else if i%10 == 0 {
					turns <- struct{}{}
				}
			}
		})
		// They begin amid the writes, and read nothing until the log has been tidied.
		var all []*moteql.Rows
		for range turns {
			all = append(all, subscribe(t, db, fmt.Sprint("SELECT v FROM s LIMIT ", total)))
		}
		writing.Wait()
		exec(t, db, "DELETE FROM s WHERE v < 60; CHECKPOINT")
		for _, rows := range all {
			wantGiven(t, rows, strings.Join(want, "; "))
		}
	}
}

func TestASubscriptionCarriesStateFromHistory(t *testing.T) {
	db := inMemory(t, "SET @gain = 1")
	add(t, db, 11, 1, 2)
	rows := subscribe(t, db, "SELECT sum(v) * @gain FROM s [TUMBLING 10 SECONDS]")
	wantNext(t, rows, "3")
	exec(t, db, "SET @gain = 2")
	add(t, db, 12, 3, 20)
	wantNext(t, rows, "46")
	check(t, rows.Close())
	wantOneLateRow(t, rows.Warnings())
}

func TestWhatEndsASubscription(t *testing.T) {
	type subscriber struct {
		db     *moteql.DB
		rows   *moteql.Rows
		cancel func()
	}
	drop := func(what string) func(subscriber) error {
		return func(s subscriber) error {
			_, err := s.db.Exec(t.Context(), "DROP "+what)
			return err
		}
	}
	for want, end := range map[string]func(subscriber) error{
		"<nil>":                  func(s subscriber) error { return s.rows.Close() },
		"context canceled":       func(s subscriber) error { s.cancel(); return nil },
		"the database is closed": func(s subscriber) error { return s.db.Close() },
		"s has been dropped":     drop("STREAM s"),
		"keys has been dropped":  drop("TABLE keys"),
	} {
		db := inMemory(t, "CREATE TABLE keys (k INT); INSERT INTO keys VALUES (1)")
		ctx, cancel := context.WithCancel(t.Context())
		rows, err := db.Query(ctx, "SUBSCRIBE SELECT v FROM s JOIN keys USING (k)")
		check(t, err)
		add(t, db, 1)
		wantNext(t, rows, "1")
		ended := make(chan error)
		go func() { ended <- end(subscriber{db, rows, cancel}) }()
		if rows.Next() || fmt.Sprint(rows.Err()) != want {
			t.Errorf("got error %v, want %s", rows.Err(), want)
		}
		check(t, <-ended)
		cancel()
	}
}

func TestAnUnreadSubscriptionDoesNotHoldUpClose(t *testing.T) {
	db := inMemory(t, "")
	add(t, db, 1)
	rows := subscribe(t, db, "s")
	check(t, db.Close())
	if rows.Next() || !errors.Is(rows.Err(), moteql.ErrClosed) {
		t.Errorf("got error %v", rows.Err())
	}
}

func TestSubscribeThroughTheDriver(t *testing.T) {
	for want, end := range map[error]func(*sql.DB, context.CancelFunc) error{
		context.Canceled: func(_ *sql.DB, cancel context.CancelFunc) error { cancel(); return nil },
		moteql.ErrClosed: func(db *sql.DB, _ context.CancelFunc) error { return db.Close() },
	} {
		db := openSQL(t, "", withOutput+"INSERT INTO s VALUES ('2026-01-01', 1, 0), ('2026-01-01', 2, 9)")
		ctx, cancel := context.WithCancel(t.Context())
		rows, err := db.QueryContext(ctx, "SUBSCRIBE SELECT v FROM s WHERE k = ?", 1)
		check(t, err)
		for i := range 3 {
			got := -1
			if rows.Next() {
				check(t, rows.Scan(&got))
			}
			if got != i {
				t.Fatalf("got %d and error %v, want %d", got, rows.Err(), i)
			} else if i < 2 {
				_, err = db.ExecContext(ctx, "INSERT INTO s VALUES ('2026-01-02', 1, ?)", i+1)
				check(t, err)
			}
		}
		ended := make(chan error)
		go func() { ended <- end(db, cancel) }()
		if rows.Next() || !errors.Is(rows.Err(), want) {
			t.Errorf("got error %v, want %v", rows.Err(), want)
		}
		check(t, errors.Join(<-ended, rows.Close()))
		cancel()
	}
}

func TestSubscriptionsThatCouldNeverAnswer(t *testing.T) {
	db := inMemory(t, "CREATE TABLE t (n INT)")
	for _, query := range []string{
		"count(*) FROM s",
		"v FROM s ORDER BY v",
		"v FROM s WHERE v IN (SELECT n FROM o)",
		"v FROM s UNION ALL SELECT n FROM t",
		"rank() OVER (ORDER BY v) FROM s",
		"v - avg(v) OVER () FROM s",
		"max(v) OVER (PARTITION BY k) FROM s",
		"sum(v) OVER (ORDER BY ts ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) FROM s",
		"ntile(2) OVER (ORDER BY ts) FROM s",
		"percent_rank() OVER (ORDER BY ts) FROM s",
		"cume_dist() OVER (ORDER BY ts) FROM s",
	} {
		rows, err := db.Query(t.Context(), "SUBSCRIBE SELECT "+query)
		if wantError(t, err, "waits for the end of a stream that has none"); err == nil {
			t.Error(query, rows.Close())
		}
	}
	for _, join := range []string{"s a JOIN s b USING (k)", "s [NOW] a JOIN s b USING (k)", "s a JOIN s b ON b.ts >= a.ts - 3s"} {
		wantRefusal(t, db, "SUBSCRIBE SELECT a.v FROM "+join, "a join would keep every row")
	}
	add(t, db, 1, 2, 10, 20)
	wantRows(t, db, "2,1", "SUBSCRIBE SELECT a.v, b.v AS w FROM s [NOW] a JOIN s [UNBOUNDED] b ON a.v > b.v LIMIT 1")
	wantRows(t, db, "1.5; 5.75; 10", "SUBSCRIBE SELECT avg(v) FROM s [TUMBLING 5 SECONDS] FILL(LINEAR) LIMIT 3")
	wantRows(t, db, "3", "SUBSCRIBE SELECT sum(v) OVER (PARTITION BY window_end) FROM s [TUMBLING 10 SECONDS] LIMIT 1")
	if warnings := exec(t, db, "SUBSCRIBE t").Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "not a table") {
		t.Errorf("got the warnings %q", warnings)
	}
}
