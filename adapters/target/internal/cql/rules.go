package cql

import (
	"slices"
	"strings"

	"github.com/moteql/moteql/adapters/target/internal/foreign"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// rows returns a block that gives n's rows and may be added to.
func (s *script) rows(n *algebra.Node) *block {
	_, named := s.named[n]
	_, unites := n.Op.(*algebra.Union)
	if !n.Relation && (named || unites || s.readers[n] > 1) {
		return s.open(s.stream(n))
	}
	return s.rule(n)
}

// rowsIf is rows, but reads them from a view of their own unless their block fits.
func (s *script) rowsIf(n *algebra.Node, fits func(*block) bool) *block {
	b := s.rows(n)
	if fits(b) {
		return b
	} else if n.Relation {
		s.Refuse("a view of a window's contents")
		return b
	} else if st, ok := s.named[n]; ok {
		return s.open(st)
	}
	return s.open(s.define("rows", "", n, foreign.Reserved(bounds), b))
}

func (s *script) rule(n *algebra.Node) *block {
	switch op := n.Op.(type) {
	case *algebra.Filter:
		return s.filter(n, op)
	case *algebra.Project:
		b := s.rowByRow(n, algebra.Exprs(op.Columns)...)
		b.columns = s.inline(b, algebra.Exprs(op.Columns)...)
		return b
	case *algebra.Distinct:
		return s.distinct(n, op)
	case *algebra.Values:
		return s.values(n, op)
	case *algebra.Window:
		return s.window(n.Input(), op)
	case *algebra.Join:
		return s.join(n, op)
	case *algebra.Aggregate:
		return s.aggregate(n, op)
	case *algebra.Report:
		return s.report(n, op)
	case *algebra.Union:
		s.Refuse("a union of windows")
	default:
		s.Refuse(foreign.Describe(n))
	}
	return &block{columns: algebra.Columns(n.Schema)}
}

// rowByRow returns the block of n's input, in which the expressions can be computed.
func (s *script) rowByRow(n *algebra.Node, exprs ...*algebra.Expr) *block {
	timely := !n.Relation && slices.ContainsFunc(exprs, (*algebra.Expr).ReadsTime)
	b := s.rowsIf(n.Input(), func(b *block) bool {
		// What follows a report is computed for the same rows inside it, except where it would change what is compared.
		return b.report == "" && !b.distinct && (!timely || b.time != nil || b.plain())
	})
	if timely && b.time == nil {
		b.from, b.windowed, b.time = b.from+" [NOW]", true, atom(algebra.WindowEnd, batch.Timestamp)
	}
	return b
}

func (s *script) filter(n *algebra.Node, op *algebra.Filter) *block {
	b := s.rowByRow(n, op.Cond)
	if b.grouped {
		b.having = append(b.having, s.inline(b, op.Cond)...)
	} else {
		b.where = append(b.where, s.inline(b, op.Cond)...)
	}
	return b
}

func (s *script) distinct(n *algebra.Node, op *algebra.Distinct) *block {
	if op.Within > 0 || !slices.EqualFunc(op.Keys, algebra.Columns(n.Schema), (*algebra.Expr).Equal) {
		s.Refuse("a DISTINCT that forgets, or that compares only some columns,")
	}
	b := s.rowsIf(n.Input(), func(b *block) bool { return !b.windowed && !b.distinct })
	b.distinct = true
	return b
}

func (s *script) values(n *algebra.Node, op *algebra.Values) *block {
	if len(op.Schema) == 0 || len(op.Rows) == 0 {
		s.Refuse("tables without rows or columns")
	}
	st, rows, taken := stream{node: n, clock: -1}, make([]string, len(op.Rows)), foreign.Reserved(bounds)
	for i, row := range op.Rows {
		for _, e := range row {
			s.ScreenExpr(e)
		}
		rows[i] = "(" + list(row) + ")"
	}
	for _, f := range op.Schema {
		st.columns = append(st.columns, quote(taken.Take(f.Name)))
	}
	st.name = "(VALUES " + strings.Join(rows, ", ") + ")"
	b := s.open(st)
	b.from += "(" + strings.Join(st.columns, ", ") + ")"
	return b
}

var aggregates = strings.Fields("count sum avg min max")

func (s *script) aggregate(n *algebra.Node, op *algebra.Aggregate) *block {
	b := s.rows(n.Input())
	if b.grouped {
		s.Refuse("an aggregate of an aggregate inside one window")
		return &block{columns: algebra.Columns(n.Schema)}
	}
	columns := s.inline(b, algebra.Exprs(op.Keys)...)
	// A constant in GROUP BY would be read as a position.
	if b.keys = slices.DeleteFunc(slices.Clone(columns), func(key *algebra.Expr) bool { return !key.Varies() }); len(b.keys) == 0 && len(columns) > 0 {
		s.Refuse("groups by constants")
	}
	for _, c := range op.Calls {
		if !slices.Contains(aggregates, c.Function.Name) || c.Function.NewStates != nil {
			s.Refuse("the function " + c.Function.Name)
		}
		args := list(s.inline(b, c.Args...))
		if args == "" {
			args = "*"
		} else if c.Distinct {
			args = "DISTINCT " + args
		}
		b.calls = append(b.calls, atom(c.Function.Name+"("+args+")", c.Field.Type))
	}
	b.columns, b.grouped = append(columns, b.calls...), true
	return b
}

var reports = map[algebra.ReportMode]string{algebra.IStream: "ISTREAM", algebra.DStream: "DSTREAM", algebra.RStream: "RSTREAM"}

func (s *script) report(n *algebra.Node, op *algebra.Report) *block {
	b := s.rows(n.Input())
	b.report = reports[op.Mode]
	if all := b.reportsAll && !n.Input().Fresh; b.report == "" && all != (op.Mode == algebra.ReportAll) {
		s.Refuse("a report of other rows than its window gives")
	}
	if waits := b.report == "" && (!b.grouped || b.reportsAll); slices.Contains(b.outer, !waits) {
		s.Refuse("this timing of rows without a partner")
	}
	if b.report != "" {
		// The other columns only order the groups, as GROUP BY does. Selected, they would tell rows apart.
		for i := op.Compared; i < len(b.columns); i++ {
			b.columns[i] = algebra.Const(batch.NullOf(b.columns[i].Type))
		}
	}
	b.columns = append(b.columns, atom(algebra.WindowStart, batch.Timestamp), atom(algebra.WindowEnd, batch.Timestamp))
	return b
}
