package syntax

import "github.com/moteql/moteql/internal/batch"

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
	Name     Name
	Type     batch.Type
	From     string // FROM 'header'
	Position int    // FROM 3
	Computed *Expr  // AS (…)
}

// Create is CREATE STREAM, TABLE or VIEW.
type Create struct {
	Kind        string // "stream", "table" or "view"
	Name        Name
	OrReplace   bool
	IfNotExists bool
	Columns     []ColumnDef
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
	What string // "streams", "tables", "views" or "create"
	Name Name
}

// Explain is EXPLAIN [ANALYZE | AQL] of a query, or COPY (EXPLAIN …) TO a Path. A bare name is a query of all its columns.
type Explain struct {
	Analyze, AQL bool
	Query        *Query
	Path         Name
}

func (*Query) statement()    {}
func (*Create) statement()   {}
func (*Drop) statement()     {}
func (*Insert) statement()   {}
func (*Copy) statement()     {}
func (*Set) statement()      {}
func (*Describe) statement() {}
func (*Show) statement()     {}
func (*Explain) statement()  {}
