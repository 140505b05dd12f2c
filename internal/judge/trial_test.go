package judge

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A trial is a query and the settings to run it under.
type trial struct {
	query    query
	order    []ordering
	limit    int // none if 0
	settings []string
	zone     string
	restore  bool
	// With the statements of a network the query is simulated, and remote is what then ran away from the base.
	network []string
	remote  string
}

var errWrongAnswer = errors.New("wrong answer")

func (tr *trial) inputs() []*input {
	var used []*input
	for _, src := range tr.query.sources() {
		if in, ok := src.query.(*input); ok && !slices.Contains(used, in) {
			used = append(used, in)
		}
	}
	return used
}

// script creates the inputs and ends with the query.
func (tr *trial) script() []block {
	var blocks []block
	for _, in := range tr.inputs() {
		if blocks = append(blocks, in.script()...); in.analysed {
			blocks = append(blocks, block{text: "ANALYZE " + in.name + ";"})
		}
	}
	var statements []string
	for _, setting := range append([]string{"timezone = '" + tr.zone + "'"}, tr.settings...) {
		statements = append(statements, "SET "+setting+";")
	}
	for _, src := range tr.query.sources() {
		if src.naming == inView {
			statements = append(statements, "CREATE VIEW "+src.alias+" AS "+src.query.String()+";")
		}
	}
	sql := tr.query.String()
	if len(tr.order) > 0 {
		sql += "\nORDER BY " + commas(tr.order, ordering.String)
	}
	if tr.limit > 0 {
		sql += fmt.Sprint(" LIMIT ", tr.limit)
	}
	if statements = append(statements, tr.network...); tr.network != nil {
		sql = "SIMULATE " + sql
	}
	return append(blocks, block{text: strings.Join(statements, "\n")}, block{text: sql + ";"})
}

// expected returns the answer before LIMIT, as runs of rows that may come in any order.
func (tr *trial) expected() [][]tuple {
	rows, order := tr.query.run(), orderOf(tr.order)
	slices.SortStableFunc(rows, order)
	loose := tr.query.shape().loose
	var runs [][]tuple
	for i, r := range rows {
		if i == 0 || order(rows[i-1], r) != 0 || len(tr.order) == 0 && (!loose || rows[i-1].time != r.time) {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], r)
	}
	return runs
}

// run gives the script to the engine, and returns the query's answer.
func (tr *trial) run(t *testing.T) (answer, error) {
	u := newUser(t)
	defer u.leave(t)
	script := tr.script()
	var last answer
	for i, b := range script {
		if tr.restore && i == len(script)-1 {
			u.session.RestoreAtEachStep()
		}
		answers, err := u.perform(b)
		if err != nil {
			return answer{}, err
		}
		if len(answers) > 0 {
			last = answers[len(answers)-1]
		}
	}
	if tr.network != nil {
		answers, err := u.perform(block{text: "SELECT plan FROM system.partial_queries WHERE node <> 'base';"})
		if err != nil {
			return answer{}, err
		}
		tr.remote = answers[0].table()
	}
	return last, nil
}

var lateWarning = regexp.MustCompile(`(\d+) late rows?`)

func (tr *trial) check(t *testing.T) error {
	got, err := tr.run(t)
	if err != nil {
		return err
	}
	for i, c := range tr.query.columns() {
		if got.schema[i].Name != c.name || got.schema[i].Type != c.typ {
			return fmt.Errorf("%w: column %d is %v, want %s %v", errWrongAnswer, i+1, got.schema[i], c.name, c.typ)
		}
	}
	if err := agree(got, tr.expected(), tr.limit); err != nil {
		return err
	}
	late, warned := 0, 0
	for _, in := range tr.inputs() {
		late += len(in.rows) - len(in.run())
	}
	for _, match := range lateWarning.FindAllStringSubmatch(strings.Join(got.warnings, "\n"), -1) {
		n, _ := strconv.Atoi(match[1]) // the pattern admits only digits
		warned += n
	}
	// A query with LIMIT need not read all of its input.
	if warned > late || warned < late && tr.limit == 0 && len(got.rows) > 0 {
		return fmt.Errorf("%w: %d rows are late, but the warnings are %q", errWrongAnswer, late, got.warnings)
	}
	return nil
}

// shrink makes the trial smaller for as long as it fails in the same way, and returns its last failure.
func (tr *trial) shrink(t *testing.T, failure error) error {
	budget := 400
	stillFails := func() bool {
		if budget--; budget < 0 {
			return false
		}
		err := tr.check(t)
		if err == nil || errors.Is(err, errWrongAnswer) != errors.Is(failure, errWrongAnswer) {
			return false
		}
		failure = err
		return true
	}
	attempt(&tr.restore, false, stillFails)
	attempt(&tr.limit, 0, stillFails)
	thin(&tr.order, 0, stillFails)
	thin(&tr.settings, 0, stillFails)
	for _, src := range tr.query.sources() {
		if _, stored := src.query.(*input); !stored && len(tr.order) == 0 && attempt(&tr.query, src.query, stillFails) {
			break
		}
	}
	var s *selection
	switch q := tr.query.(type) {
	case *selection:
		s = q
	case *report:
		thin(&q.arms, 1, stillFails)
		if len(q.arms) == 1 {
			s = q.arms[0]
		}
	}
	if s != nil && s.fill == nil {
		attempt(&s.where, nil, stillFails)
	}
	if s != nil && !s.star && len(tr.order) == 0 {
		grouped := s.grouped()
		sameKind := func() bool { return s.grouped() == grouped && stillFails() }
		attempt(&s.having, nil, sameKind)
		thin(&s.items, 1, sameKind)
	}
	for _, in := range tr.inputs() {
		attempt(&in.format, "", stillFails)
		thin(&in.rows, 1, stillFails)
	}
	return failure
}

// attempt changes a field, and changes it back unless the change is accepted.
func attempt[T any](field *T, to T, accepted func() bool) bool {
	was := *field
	*field = to
	if accepted() {
		return true
	}
	*field = was
	return false
}

// thin removes ever shorter runs of items, leaving at least so many.
func thin[T any](items *[]T, least int, accepted func() bool) {
	for n := (len(*items) + 1) / 2; n > 0; n /= 2 {
		for i := len(*items) - n; i >= 0; i -= n {
			if len(*items)-n >= least {
				attempt(items, slices.Concat((*items)[:i], (*items)[i+n:]), accepted)
			}
		}
	}
}
