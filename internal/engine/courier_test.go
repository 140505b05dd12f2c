package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/moteql/moteql/internal/connector"
)

const forwarding = `CREATE STREAM s (ts TIMESTAMP, v INT); CREATE SINK out WITH (connector = 'rig', url = 'one');
	CREATE QUERY q AS INSERT INTO out SELECT v FROM s;`

func inserting(values ...int) (script string) {
	for _, v := range values {
		script += fmt.Sprintf("INSERT INTO s VALUES (to_timestamp(%d), %[1]d);", v)
	}
	return script
}

const sinkCounts = "SELECT state, queued_rows, sent_rows, refused_rows FROM system.sinks"

func TestQueueOutlastsOutageAndRestart(t *testing.T) {
	inRig(t, true, func(r *rig) {
		r.do(forwarding + inserting(1))
		r.change(func() { r.refuse = func(string, string) error { return errDown } })
		r.do(inserting(2, 3))
		if r.wait(2 * time.Minute); r.attempts < 8 || r.attempts > 16 {
			t.Errorf("%d attempts in two minutes are no backoff", r.attempts)
		}
		r.expect(sinkCounts, "'retrying',2,1,0")
		r.reopen()
		r.do(inserting(4) + "DROP QUERY q")
		r.change(func() { r.refuse = nil })
		r.wait(time.Minute)
		r.expectSent("one: 1", "one: 2", "one: 3", "one: 4")
		if ids := slices.Compact(slices.Clone(r.ids)); len(ids) != 4 || len(r.ids) < 10 {
			t.Errorf("each row should have one id at all its attempts: %q", r.ids)
		}
		r.reopen()
		if r.expectSent("one: 1", "one: 2", "one: 3", "one: 4"); r.store.NoteNames(outboxNotes) != nil {
			t.Error("an empty outbox has outlasted its query")
		}
	})
}

func TestLongQueueGoesThroughSegments(t *testing.T) {
	inRig(t, true, func(r *rig) {
		r.options = busy
		r.reopen()
		r.refuse = func(_, row string) error { return map[string]error{"700": errDown}[row] }
		r.do(forwarding)
		var want []string
		for from := 0; from < 1500; from += 50 {
			var rows []string
			for v := from; v < from+50; v++ {
				rows, want = append(rows, fmt.Sprintf("(to_timestamp(%d), %[1]d)", v)), append(want, fmt.Sprint("one: ", v))
			}
			r.do("INSERT INTO s VALUES " + strings.Join(rows, ", "))
		}
		r.reopen()
		r.expect("SELECT queued_rows FROM system.sinks", "800")
		r.change(func() { r.refuse = nil })
		r.wait(time.Minute)
		r.expectSent(want...)
		if r.do("CHECKPOINT"); r.store.Extent(r.queries.standing[0].Outbox).Rows != 0 {
			t.Error("rows that have been delivered still take room")
		}
	})
}

func TestReplacedSinkGetsTheQueue(t *testing.T) {
	inRig(t, false, func(r *rig) {
		r.refuse = func(url, row string) error {
			if url == "one" {
				return errDown
			}
			return map[string]error{"2": &connector.Refusal{Cause: "it is even"}}[row]
		}
		r.do(forwarding + inserting(1, 2, 3))
		_ = r.expectError("DROP SINK out", "the query q uses it")
		r.do("CREATE OR REPLACE SINK out WITH (connector = 'rig', url = 'two')")
		r.expectSent("two: 1", "two: 3")
		r.expect(sinkCounts+"; SELECT stream, cause FROM system.errors", "'idle',0,2,1 'out','was refused: it is even'")
	})
}

func TestUndeliveredRowsAreTold(t *testing.T) {
	inRig(t, false, func(r *rig) {
		r.refuse = func(string, string) error { return errDown }
		const sending = "CREATE SINK out (v DOUBLE) WITH (connector = 'rig'); INSERT INTO out VALUES (1), (2)"
		r.do(sending)
		result, err := r.begin(r.NewSession(), "DROP SINK out")
		if must(t, err); !slices.Equal(result.Warnings(), []string{"out is gone, and with it 2 rows not yet delivered"}) {
			t.Errorf("the warnings are %q", result.Warnings())
		}
		r.do(sending)
		if err = r.Close(); err == nil || !strings.HasPrefix(err.Error(), "2 rows could not be delivered to out: no way in") {
			t.Errorf("Close gives %v", err)
		}
		r.Engine = nil
	})
}

func TestPipelinesReachSinks(t *testing.T) {
	inRig(t, false, func(r *rig) {
		r.do(`CREATE STREAM s (v INT) WITH (connector = 'rig'); CREATE SINK out WITH (connector = 'rig', url = 'one', id_column = '');
			query high = Sense[stream=s, repeat=3] -> Threshold[value=1] -> Sink[sink=out]`)
		_, err := r.begin(r.NewSession(), "exec high")
		must(t, err)
		r.publish("1", "2", "3", "4")
		if r.expect("SELECT state FROM system.queries; SELECT state FROM system.sources", "'finished' 'unused'"); len(r.got) != 2 || !strings.HasSuffix(r.got[1], ",3,") {
			t.Errorf("the sink has %q", r.got)
		}
	})
}
