package senml

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/moteql/moteql/adapters/internal/jsonl"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

// The columns of a resolved record.
const (
	timeColumn = iota
	nameColumn
	unitColumn
	valueColumn
	stringColumn
	boolColumn
	dataColumn
	sumColumn
	updateColumn
	columnCount
)

// labels are the RFC's for the columns. That of a base field has a b before it.
var labels = [columnCount]string{"t", "n", "u", "v", "vs", "vb", "vd", "s", "ut"}

// fields has the text of each column, or nil.
type fields [columnCount][]byte

// pack resolves the records of one.
type pack struct {
	base    fields
	version string
	now     int64

	object  jsonl.Object
	seconds *literal.TimeParser
	text    []byte // under the last record's fields
}

func newPack(now int64) *pack {
	seconds, _ := literal.NewTimeParser("epoch_s", time.UTC) // it is a format
	return &pack{now: now, seconds: seconds, text: []byte{}}
}

// read sorts a record's fields into its own and the pack's, and returns what is wrong with it.
func (p *pack) read(record []byte) (own fields, flaw string) {
	p.text = p.text[:0]
	isObject := p.object.Members(record, func(label, value []byte) {
		name, isBase := bytes.CutPrefix(label, []byte("b"))
		switch column := slices.Index(labels[:], string(name)); {
		case string(label) == "bver":
			p.version = string(value)
		case bytes.HasSuffix(label, []byte("_")):
			flaw = cmp.Or(flaw, fmt.Sprintf("has the field %s, which a reader must understand", label))
		case column < 0 || isBase && len(name) > 1:
		default:
			text, kind := p.decode(column, value)
			if kind != "" {
				flaw = cmp.Or(flaw, fmt.Sprintf("has a field %s that is not %s", label, kind))
			} else if isBase {
				p.base[column] = append([]byte{}, text...)
			} else {
				own[column] = text
			}
		}
	})
	if !isObject {
		return own, "is not a JSON object"
	}
	// The version's bits name features. Those of 10 are the RFC's own, and 16 only allows more units.
	if version, err := strconv.Atoi(cmp.Or(p.version, "10")); err != nil || version > 10 && version != 26 {
		return own, "is in a pack of version " + p.version + ", and only 10 is known"
	}
	return own, flaw
}

// decode returns a field's text, or else what it should have been.
func (p *pack) decode(column int, value []byte) (text []byte, kind string) {
	from, ok := len(p.text), false
	switch column {
	case nameColumn, unitColumn, stringColumn, dataColumn:
		p.text, ok = jsonl.AppendString(p.text, value)
		kind = "a string"
	case boolColumn:
		p.text, ok, kind = append(p.text, value...), string(value) == "true" || string(value) == "false", "true or false"
	default:
		_, err := strconv.ParseFloat(string(value), 64)
		p.text, ok, kind = append(p.text, value...), err == nil && value[len(value)-1]-'0' <= 9, "a number"
	}
	if ok {
		kind = ""
	}
	return p.text[from:len(p.text):len(p.text)], kind
}

// sum adds in decimals, so that 20.1 and 0.2 make 20.3. It returns nil if there is neither a number nor a base.
func sum(base, own []byte) []byte {
	if base == nil {
		return own
	} else if own == nil {
		return base
	}
	total := new(big.Rat)
	for _, text := range [][]byte{base, own} {
		// An exponent far out of a float's range would take a long time to write out.
		x, _ := literal.ParseFloat(text)
		part, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'g', -1, 64))
		total.Add(total, part)
	}
	nearest, _ := total.Float64()
	return strconv.AppendFloat(nil, nearest, 'g', -1, 64)
}

// resolve returns no name for a record that only sets base fields. relative says that its time was counted from now.
func (p *pack) resolve(record []byte) (r fields, relative bool, flaw string) {
	if r, flaw = p.read(record); flaw != "" || !slices.ContainsFunc(r[:], func(text []byte) bool { return text != nil }) {
		return r, false, flaw
	}
	values := 0
	for _, text := range r[valueColumn : dataColumn+1] {
		if text != nil {
			values++
		}
	}
	if values == 0 || r[valueColumn] != nil {
		r[valueColumn] = sum(p.base[valueColumn], r[valueColumn])
	}
	if r[sumColumn] = sum(p.base[sumColumn], r[sumColumn]); r[unitColumn] == nil {
		r[unitColumn] = p.base[unitColumn]
	}
	if r[dataColumn] != nil {
		data, err := base64.RawURLEncoding.AppendDecode(nil, bytes.TrimRight(r[dataColumn], "="))
		if err != nil {
			return r, false, "has a field vd that is not in the URL-safe base 64"
		}
		blob := batch.NewVector(batch.Blob)
		blob.AppendBytes(data)
		r[dataColumn] = literal.AppendText([]byte{}, blob, 0, time.UTC)
	}
	ns, relative, ok := p.instant(r[timeColumn])
	from := len(p.text)
	p.text = literal.AppendTime(p.text, ns, time.UTC)
	middle := len(p.text)
	p.text = append(append(p.text, p.base[nameColumn]...), r[nameColumn]...)
	switch r[timeColumn], r[nameColumn] = p.text[from:middle], p.text[middle:]; {
	case len(r[nameColumn]) == 0:
		flaw = "has no name"
	case values > 1:
		flaw = "has more than one value"
	case values == 0 && r[valueColumn] == nil && r[sumColumn] == nil:
		flaw = "has no value and no sum"
	case !ok:
		flaw = "has a time that " + literal.ErrTimeRange.Error()
	}
	return r, relative, flaw
}

// instant takes seconds below 2²⁸ as counted from now.
func (p *pack) instant(own []byte) (ns int64, relative, ok bool) {
	for _, text := range [...][]byte{p.base[timeColumn], own} {
		if text == nil {
			continue
		}
		part, err := p.seconds.Parse(text)
		if ns = algebra.AddTime(ns, part); err != nil {
			return 0, false, false
		}
	}
	if relative = ns < 1<<28*1e9; relative {
		ns = algebra.AddTime(ns, p.now)
	}
	return ns, relative, ns != batch.EndOfTime && ns != batch.NoTime
}
