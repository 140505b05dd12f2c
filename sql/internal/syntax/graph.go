package syntax

// Argument is an operator's argument in AQL or a pipeline.
type Argument struct {
	Span Span
	Name Name // in lower case; empty for one that is given by position
	// Value is the text inside any quotes. Its Span includes them.
	Value  Name
	Quoted bool
	// Nested is set where the argument is itself a list, as window(…) is.
	Nested *Operator
}

// Operator is the use of an operator.
type Operator struct {
	Span  Span
	Name  Name
	Input int // the n of $n., or 0
	Args  []Argument
}

// Graph is an AQL statement, or without Sinks a source in parentheses.
type Graph struct {
	Span      Span
	Sources   []GraphSource
	Operators []Operator
	Sinks     []Name
}

// GraphSource is a stream's name, TIME, or a nested graph.
type GraphSource struct {
	Name  Name
	Time  bool
	Graph *Graph
}

// Pipeline is query name = ….
type Pipeline struct {
	Name Name
	Body *Stage
}

// Stage is a part of a pipeline: one operator, a chain of stages, or branches side by side.
type Stage struct {
	Span     Span
	Operator *Operator
	Chain    []*Stage
	Branches []*Stage
	Split    *Operator // the [type=…] that may stand before branches
}

// Control is exec, kill, status, print or visualize of a name, or load of a Path.
type Control struct {
	Verb string
	Name Name
	Path Name // also that of visualize … TO
}

func (*Graph) statement()    {}
func (*Pipeline) statement() {}
func (*Control) statement()  {}
