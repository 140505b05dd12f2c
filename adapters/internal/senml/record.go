package senml

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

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

// resolved has the text of each column, or nil.
type resolved [columnCount][]byte

// fields are those of a record that have been read. A number is kept exact, since a time has more digits than a float.
type fields struct {
	texts   map[string]string
	numbers map[string]*big.Rat
}

func newFields() fields { return fields{map[string]string{}, map[string]*big.Rat{}} }

// pack has the base fields that are in force.
type pack struct{ base fields }

// read sorts a record's fields into its own and the pack's, and returns what is wrong with it.
func (p *pack) read(record []byte) (own fields, flaw string) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(record, &members); err != nil || members == nil {
		return own, "is not a JSON object"
	}
	own = newFields()
	for label, raw := range members {
		to, kind := own, ""
		if strings.HasPrefix(label, "b") {
			to = p.base
		}
		switch label {
		case "bn", "bu", "n", "u", "vs", "vd":
			var text string
			if raw[0] != '"' || json.Unmarshal(raw, &text) != nil {
				kind = "a string"
			}
			to.texts[label] = text
		case "vb":
			if to.texts[label] = string(raw); string(raw) != "true" && string(raw) != "false" {
				kind = "true or false"
			}
		case "bt", "bv", "bs", "bver", "t", "v", "s", "ut":
			if to.numbers[label] = number(raw); to.numbers[label] == nil {
				kind = "a number"
			}
		default:
			if strings.HasSuffix(label, "_") {
				flaw = least(flaw, fmt.Sprintf("has the field %s, which a reader must understand", label))
			}
		}
		if kind != "" {
			flaw = least(flaw, fmt.Sprintf("has a field %s that is not %s", label, kind))
		}
	}
	// The version's bits name features. Those of 10 are the RFC's own, and 16 only allows more units.
	if version := p.base.numbers["bver"]; version != nil && version.Cmp(big.NewRat(10, 1)) > 0 && version.Cmp(big.NewRat(26, 1)) != 0 {
		return own, "is in a pack of version " + version.RatString() + ", and only 10 is known"
	}
	return own, flaw
}

// least makes the choice among flaws independent of a map's order.
func least(flaw, other string) string {
	if flaw == "" {
		return other
	}
	return min(flaw, other)
}

func number(raw []byte) *big.Rat {
	// An exponent far out of a float's range would take a long time to write out.
	x, err := strconv.ParseFloat(string(raw), 64)
	if err != nil {
		return nil
	} else if x == 0 || len(raw) > 64 {
		return new(big.Rat).SetFloat64(x)
	}
	exact, _ := new(big.Rat).SetString(string(raw))
	return exact
}

// sum returns nil if there is neither a number nor a base for it.
func (p *pack) sum(own fields, label string) *big.Rat {
	var total *big.Rat
	for _, x := range []*big.Rat{own.numbers[label], p.base.numbers["b"+label]} {
		if x != nil && total == nil {
			total = new(big.Rat).Set(x)
		} else if x != nil {
			total.Add(total, x)
		}
	}
	return total
}

func spelled(x *big.Rat) []byte {
	if x == nil {
		return nil
	}
	nearest, _ := x.Float64()
	return strconv.AppendFloat(nil, nearest, 'g', -1, 64)
}

// resolve returns no name for a record that only sets base fields. relative says that its time was counted from now.
func (p *pack) resolve(record []byte, now int64) (r resolved, relative bool, flaw string) {
	own, flaw := p.read(record)
	if flaw != "" || len(own.texts)+len(own.numbers) == 0 {
		return r, false, flaw
	}
	values := 0
	for label, column := range map[string]int{"vs": stringColumn, "vb": boolColumn, "vd": dataColumn} {
		if text, ok := own.texts[label]; ok {
			r[column], values = append([]byte{}, text...), values+1
		}
	}
	if own.numbers["v"] != nil || values == 0 && p.base.numbers["bv"] != nil {
		r[valueColumn], values = spelled(p.sum(own, "v")), values+1
	}
	r[sumColumn], r[updateColumn] = spelled(p.sum(own, "s")), spelled(own.numbers["ut"])
	if unit, ok := own.texts["u"]; ok {
		r[unitColumn] = []byte(unit)
	} else if unit, ok := p.base.texts["bu"]; ok {
		r[unitColumn] = []byte(unit)
	}
	if r[dataColumn] != nil {
		data, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(string(r[dataColumn]), "="))
		if err != nil {
			return r, false, "has a field vd that is not in the URL-safe base 64"
		}
		blob := batch.NewVector(batch.Blob)
		blob.AppendBytes(data)
		r[dataColumn] = literal.AppendText([]byte{}, blob, 0, time.UTC)
	}
	ns, relative, ok := instant(p.sum(own, "t"), now)
	switch r[timeColumn], r[nameColumn] = literal.AppendTime(nil, ns, time.UTC), []byte(p.base.texts["bn"]+own.texts["n"]); {
	case len(r[nameColumn]) == 0:
		flaw = "has no name"
	case values > 1:
		flaw = "has more than one value"
	case values == 0 && r[sumColumn] == nil:
		flaw = "has no value and no sum"
	case !ok:
		flaw = "has a time that " + literal.ErrTimeRange.Error()
	}
	return r, relative, flaw
}

// instant takes seconds below 2²⁸ as counted from now.
func instant(seconds *big.Rat, now int64) (ns int64, relative, ok bool) {
	if seconds == nil {
		seconds = new(big.Rat)
	}
	total := new(big.Int).Mul(seconds.Num(), big.NewInt(1e9))
	if total.Quo(total, seconds.Denom()); seconds.Cmp(big.NewRat(1<<28, 1)) < 0 {
		total, relative = total.Add(total, big.NewInt(now)), true
	}
	return total.Int64(), relative, total.IsInt64()
}
