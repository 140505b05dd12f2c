package syntax

import (
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Statement is one of the pointer types in this file, or a *Query.
type Statement interface{ statement() }

// Option is an entry of WITH (…).
type Option struct {
	Name Name // in lower case
	// Values has one entry, or those of a list. Each is the text of a string,
	// number, duration or name, with the Span of what was written.
	Values []Name
}

// ColumnDef declares a column.
type ColumnDef struct {
	Name       Name
	Type       batch.Type
	From       string // FROM 'header'
	Position   int    // FROM 3
	Envelope   algebra.Envelope
	Level      int   // FROM TOPIC 2
	Computed   *Expr // AS (…)
	PrimaryKey bool
}

// Create is CREATE STREAM, TABLE, VIEW or SINK.
type Create struct {
	Kind        string // "stream", "table", "view" or "sink"
	Name        Name
	OrReplace   bool
	IfNotExists bool
	Columns     []ColumnDef
	Of          Name   // a type, in place of Columns
	Key         []Name // PRIMARY KEY (…)
	Options     []Option
	As          *Query
}

// Drop is DROP STREAM, TABLE or VIEW.
type Drop struct {
	Kind     string
	Name     Name
	IfExists bool
}

// Insert is INSERT INTO, with VALUES or a query.
type Insert struct {
	Name    Name
	Columns []Name
	Query   *Query
}

// Copy is COPY (query) TO 'path' [WITH (…)]. COPY name TO is a query of all its columns.
type Copy struct {
	Query   *Query
	Path    Name
	Options []Option
}

// Set is SET name = value, or SET name TO value.
type Set struct {
	Name  Name
	Value Name // as in Option.Values
}

// Describe is DESCRIBE of a query. DESCRIBE name and DESCRIBE 'file' are a
// query of all their columns.
type Describe struct{ Query *Query }

// Show is SHOW STREAMS, SHOW TABLES, SHOW VIEWS or SHOW CREATE [STREAM | TABLE | VIEW] name.
type Show struct {
	What string // "streams", "tables", "views" or "create"; or "queries", "nodes", "links" or "node_types"; or "types" or "transformers"
	Kind string // "type" or "transformer", if SHOW CREATE says so
	Name Name
}

// Explain is EXPLAIN [ANALYZE | AQL] of a query, or COPY (EXPLAIN …) TO a Path. A bare name is a query of all its columns.
type Explain struct {
	Analyze, AQL bool
	Query        *Query
	Path         Name
}

// Topology is CREATE or DROP of a NODE, NODE TYPE or LINK.
type Topology struct {
	Kind     string // "node", "node type" or "link"
	Name, To Name
	Both     bool // BETWEEN Name AND To
	Options  []Option
	// Lenient is IF EXISTS or IF NOT EXISTS.
	Drop, OrReplace, Lenient bool
}

// Placing is EXPLAIN PLACEMENT, EXPLAIN DELAY or SIMULATE, perhaps inside COPY (…) TO a Path; or EXPLAIN FOR a Node, or EXPORT TO a Path.
type Placing struct {
	Verb    string // "placement", "delay", "simulate", "for" or "export"
	Node    Name
	Query   *Query
	Name    Name // if the query is a bare name
	Path    Name
	Options []Option
}

// Analyze is ANALYZE name.
type Analyze struct{ Name Name }

// Change is UPDATE, whose Set has the columns as aliases, or else DELETE.
type Change struct {
	Name  Name
	Set   []Item
	Where *Expr
}

// Alter is ALTER STREAM … ADD COLUMN, or else SET and RESET of options.
type Alter struct {
	Name        Name
	Column      ColumnDef
	IfNotExists bool
	Set         []Option
	Reset       []Name
}

// Subscribe is SUBSCRIBE of a query or a name.
type Subscribe struct{ Query *Query }

// Upkeep is BACKUP TO a Path, or else CHECKPOINT.
type Upkeep struct{ Path Name }

// Rebalance is REBALANCE.
type Rebalance struct{}

// SetVariable is SET @name = value.
type SetVariable struct {
	Name  Name
	Value *Expr
}

// Standing is CREATE, DROP, START, STOP or REFRESH QUERY.
type Standing struct {
	Verb    string // in lower case
	Name    Name
	Options []Option
	// Lenient is IF EXISTS or IF NOT EXISTS.
	OrReplace, Lenient, FromBeginning bool
	Insert                            *Insert
	Body                              Span // of Insert
	From, To                          *Expr
}

func (*Change) statement()      {}
func (*Alter) statement()       {}
func (*Subscribe) statement()   {}
func (*Upkeep) statement()      {}
func (*Rebalance) statement()   {}
func (*SetVariable) statement() {}
func (*Standing) statement()    {}
func (*Topology) statement()    {}
func (*Placing) statement()     {}
func (*Analyze) statement()     {}
func (*Query) statement()       {}
func (*Create) statement()      {}
func (*Drop) statement()        {}
func (*Insert) statement()      {}
func (*Copy) statement()        {}
func (*Set) statement()         {}
func (*Describe) statement()    {}
func (*Show) statement()        {}
func (*Explain) statement()     {}
