package cql

import (
	"fmt"
	"slices"
	"strconv"
	"sync"

	tidb "github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"
	_ "github.com/pingcap/tidb/pkg/parser/test_driver" // the parser's only driver outside the TiDB server

	"github.com/moteql/moteql/sql/internal/syntax"
)

var parsers = sync.Pool{New: func() any {
	p := tidb.New()
	p.SetSQLMode(mysql.ModeANSIQuotes | mysql.ModePipesAsConcat | mysql.ModeNoBackslashEscapes)
	return p
}}

// draft is a SELECT being written for TiDB, and what was lifted out of it. Its
// text is one line of keywords, symbols and placeholders: nothing that the user
// wrote reaches TiDB's lexer.
type draft struct {
	*parser
	first     int // the token at which it began
	mysql     []byte
	marks     []mark
	lifted    []lifted        // by the number of the placeholder
	postfixes map[int]postfix // by their first token
}

// mark says which of the user's tokens a piece of the draft stands for.
type mark struct{ offset, token int }

// node is an expression with its tokens, which take in any parentheses around it.
type node struct {
	expr *syntax.Expr
	tokenRange
}

// lifted is what a placeholder stands for: an expression, a call that lacks its
// arguments, a name or an item of FROM.
type lifted struct {
	node
	name    syntax.Name
	from    *syntax.From
	swapped bool // the call's two arguments are written in the reverse order
}

func (p *parser) newDraft(opening string) *draft {
	return &draft{parser: p, first: p.pos, mysql: []byte(opening)}
}

// write adds text that stands for the next token.
func (d *draft) write(text string) {
	d.mysql = append(d.mysql, ' ')
	d.marks = append(d.marks, mark{len(d.mysql), d.pos})
	d.mysql = append(d.mysql, text...)
}

// pass copies a keyword or symbol to the draft, if it is next.
func (d *draft) pass(key string) bool {
	found := d.at(key)
	if found {
		d.write(key)
		d.skip(1)
	}
	return found
}

func (d *draft) require(key string) {
	if !d.pass(key) {
		d.expect(key)
	}
}

// liftList reads items with commas between them.
func (d *draft) liftList(item func()) {
	for item(); d.pass(","); {
		item()
	}
}

// hold writes a placeholder for l and returns its number.
func (d *draft) hold(l lifted) int {
	d.write("`" + strconv.Itoa(len(d.lifted)) + "`")
	d.marks[len(d.marks)-1].token = max(l.first, d.first)
	d.lifted = append(d.lifted, l)
	return len(d.lifted) - 1
}

// holdExpr writes a placeholder for e, which was read from the token first on.
func (d *draft) holdExpr(first int, e *syntax.Expr) {
	r := d.since(first)
	e.Span = d.span(r)
	d.hold(lifted{node: node{e, r}})
}

// held returns what a placeholder stands for.
func (d *draft) held(placeholder ast.CIStr) lifted {
	i, err := strconv.Atoi(placeholder.O)
	if err != nil {
		return lifted{node: d.unknownNode()}
	}
	return d.lifted[i]
}

// parse hands the draft to TiDB. It returns nil after any mistake.
func (d *draft) parse() *ast.SelectStmt {
	if d.err != nil {
		return nil
	}
	d.write(";")
	p := parsers.Get().(*tidb.Parser)
	defer parsers.Put(p)
	statements, warnings, err := p.ParseSQL(string(d.mysql))
	if err != nil {
		d.rejected(err)
		return nil
	}
	stmt, ok := statements[0].(*ast.SelectStmt)
	if !ok || len(warnings) > 0 {
		d.unknownNode()
		return nil
	}
	return stmt
}

// rejected reports the token at which TiDB stopped. Its errors have no fields,
// but their text begins with the column at which that token ends.
func (d *draft) rejected(cause error) {
	var column int
	if _, err := fmt.Sscanf(cause.Error(), "line 1 column %d", &column); err != nil {
		d.unknownNode()
		return
	}
	next, _ := slices.BinarySearchFunc(d.marks, column, func(m mark, offset int) int { return m.offset - offset })
	at := d.marks[max(next-1, 0)].token
	d.failAt(at, "%s cannot stand here", d.describe(at)).WithHint("add parentheses to show what each operator applies to")
}

// unknownNode refuses a part of TiDB's tree that has no meaning here.
func (d *draft) unknownNode() node {
	d.failAt(d.first, "this form of query or expression is not supported")
	return node{&syntax.Expr{}, tokenRange{d.first, d.first}}
}
