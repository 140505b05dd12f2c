package jsonl

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"sync"

	"github.com/moteql/moteql/adapters/internal/cell"
	"github.com/moteql/moteql/adapters/internal/lines"
	"github.com/moteql/moteql/internal/algebra"
)

var innerRows = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(\w+)"\s*:\s*\[\s*\{`) })

// DocumentLayout is the lines.Format of JSON in any layout: arrays of objects, or objects one after another.
func DocumentLayout(t *lines.Text, s *algebra.Source, _ *cell.Rules) (lines.Layout, error) {
	var values *Values
	t.Rewrite(func(text io.Reader) io.Reader {
		values = NewValues(bufio.NewReaderSize(text, 64<<10), s.Options.Get("records"))
		return &valueLines{Values: values}
	})
	if s.Inferred && !t.Live && !s.Options.Has("records") {
		head, err := t.Peek(lines.CutLines)
		if err != nil {
			return nil, err
		}
		if key := innerRows().FindSubmatch(head[:min(len(head), 64<<10)]); key != nil && values.Arrays == 0 && bytes.Count(head, []byte{'\n'}) == 1 {
			t.Warn("this object is one row; " + recordsHint(string(key[1])))
		}
	}
	return layOut(t, s)
}
