package storage

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/durable"
)

// record is what one transaction did. Its position is its number in the log, from 1.
type record struct {
	Position int64     `json:"-"`
	Changes  []*change `json:",omitempty"`
	// Notes are small values under names of the caller's. One that is nil is removed.
	Notes map[string][]byte `json:",omitempty"`
	// Holds keep the log from a position on, until they are moved or set to 0.
	Holds map[string]int64 `json:",omitempty"`

	private []string // of the notes
}

// change is what a transaction did to one table.
type change struct {
	Table  int64
	Layout *durable.Layout `json:",omitempty"` // if the table is new, or has new columns
	Drop   bool            `json:",omitempty"`
	Newest int64
	// Passing rows are for those who follow the log, and are not added to the table.
	Passing bool `json:",omitempty"`
	// Mark, unless 0, is the watermark after the new rows. Floor, unless 0, removes the rows before that time.
	Mark  int64 `json:",omitempty"`
	Floor int64 `json:",omitempty"`
	// Replaced has the runs that take the place of each, by its number, and Revised those that are added but are no new input.
	Replaced map[int64][]*run `json:",omitempty"`
	Revised  []*run           `json:",omitempty"`
	// The new rows are in Added, if they are many, or else follow in so many Pages.
	Added []*run `json:",omitempty"`
	Pages int    `json:",omitempty"`

	rows []*batch.Batch
}

func (c *change) newRows() (n int64) {
	for _, r := range append(slices.Clip(c.Added), &run{loose: c.rows}) {
		n += int64(r.rows())
	}
	return n
}

// runs lists all that the change brings.
func (c *change) runs() []*run {
	return slices.Concat(append(slices.Collect(maps.Values(c.Replaced)), c.Revised, c.Added)...)
}

func (r *record) weight() int {
	size := 256
	for _, c := range r.Changes {
		for _, b := range c.rows {
			size += b.Size()
		}
	}
	return size
}

func (r *record) size() int {
	size := r.weight()
	for _, note := range r.Notes {
		size += len(note)
	}
	return size
}

// followed returns the record without the notes that no tail needs.
func (r *record) followed() *record {
	if r.private == nil {
		return r
	}
	lean := &record{Position: r.Position, Changes: r.Changes, Notes: maps.Clone(r.Notes), Holds: r.Holds}
	for _, name := range r.private {
		delete(lean.Notes, name)
	}
	return lean
}

// appendPiece writes what fill appends, after its length.
func appendPiece(data []byte, fill func([]byte) []byte) []byte {
	at := len(data)
	data = fill(append(data, 0, 0, 0, 0))
	binary.LittleEndian.PutUint32(data[at:], uint32(len(data)-at-4))
	return data
}

func takePiece(data *[]byte) ([]byte, error) {
	if len(*data) < 4 || int(binary.LittleEndian.Uint32(*data)) > len(*data)-4 {
		return nil, errors.New("a record ends early")
	}
	piece := (*data)[4:][:binary.LittleEndian.Uint32(*data)]
	*data = (*data)[4+len(piece):]
	return piece, nil
}

// encode writes the record as JSON, and then the pages of its rows.
func (r *record) encode(data []byte) ([]byte, error) {
	head, err := json.Marshal(r)
	data = appendPiece(data, func(data []byte) []byte { return append(data, head...) })
	for _, c := range r.Changes {
		for _, b := range c.rows {
			data = appendPiece(data, func(data []byte) []byte { return appendPage(data, b) })
		}
	}
	return data, err
}

func decodeRecords(frame []byte, position int64) (records []*record, err error) {
	for ; len(frame) > 0; position++ {
		r := &record{Position: position}
		head, err := takePiece(&frame)
		if err == nil {
			err = json.Unmarshal(head, r)
		}
		if slices.ContainsFunc(r.Changes, (*change).hasGap) {
			return nil, errors.New("a record has a gap")
		}
		for _, c := range r.Changes {
			for i := 0; i < c.Pages && err == nil; i++ {
				var page []byte
				if page, err = takePiece(&frame); err == nil {
					c.rows = append(c.rows, nil)
					c.rows[i], err = pageBatch(page)
				}
			}
		}
		if err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, nil
}

// hasGap reports whether JSON has left a nil where a change, run or group should be.
func (c *change) hasGap() bool {
	return c == nil || slices.ContainsFunc(c.runs(), func(r *run) bool { return r == nil || slices.Contains(r.Groups, nil) })
}

// applied returns the table after a change.
func (c *change) applied(t *table) *table {
	next := *cmp.Or(t, emptyTable(durable.Layout{}))
	if c.Layout != nil && len(c.Layout.Schema) > len(next.Schema) {
		next.Layout = *c.Layout
	}
	if len(c.Replaced) > 0 {
		next.Runs = replaced(next.Runs, func(r *run) ([]*run, bool) {
			others, ok := c.Replaced[r.Number]
			return others, ok
		})
	}
	if next.Newest = max(next.Newest, c.Newest); len(c.Revised)+len(c.Added) > 0 {
		next.Runs = slices.Concat(next.Runs, c.Revised, c.Added)
	}
	if len(c.rows) > 0 {
		next.Runs = withLoose(next.Runs, c.rows)
	}
	if next.Mark = cmp.Or(c.Mark, next.Mark); c.Floor != 0 {
		next.Floor, next.Runs = c.Floor, withoutBefore(next.Runs, next.Time, c.Floor)
	}
	return &next
}

func replaced(runs []*run, with func(*run) ([]*run, bool)) (out []*run) {
	for _, r := range runs {
		if others, ok := with(r); ok {
			out = append(out, others...)
		} else {
			out = append(out, r)
		}
	}
	return out
}
