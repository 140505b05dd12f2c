package syntax

// Typing is CREATE or DROP of a TYPE or TRANSFORMER.
type Typing struct {
	Kind string // "type" or "transformer"
	Name Name
	// Lenient is IF EXISTS or IF NOT EXISTS.
	Drop, OrReplace, Lenient bool

	Attributes []ColumnDef // of a type

	Inputs        []Input
	Returns, Path Name
	Options       []Option
}

// Input declares one of a transformer.
type Input struct{ Label, Type Name }

func (*Typing) statement() {}
