package meta

import (
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/network"
)

// Verb says what a Command does.
type Verb uint8

// The verbs, with the fields that each one uses.
const (
	Nothing    Verb = iota // IF EXISTS or IF NOT EXISTS has left nothing to do
	Query                  // give the rows of Plan, which with Plain are lines of text
	Explain                // show Plan
	Analyze                // run Plan, and show it with what each operator did
	Create                 // define Stream and LateInto; fill Stream with the rows of any Plan
	Drop                   // remove Stream
	Insert                 // add the rows of Plan to Stream, if they pass Check
	Copy                   // write the rows of Plan to the file Name, with Options
	Set                    // change the setting Name to its value in Options
	Define                 // define Streams, which are views, in place of any views of their names
	Exec                   // run Plan under the name of Stream; its rows go to any Sink, or else are the result
	Kill                   // stop the running query of Stream
	Status                 // tell of the running query of Stream
	ExplainAQL             // print Plan as an AQL statement whose sink is Name
	Visualize              // draw Plan, as lines of text or into the file Name

	ChangeNetwork    // apply Network, under Conflict
	InsertNetwork    // add a node or link, as Name says, for each row of Plan; its columns are TEXT
	AnalyzeStream    // keep statistics of Stream, whose rows Plan gives
	VisualizeNetwork // draw the network, as lines of text or into the file Name

	// These put the rows of Plan, which reads GivenRows, in their place, if they pass Check. Its last column tells those that matched.
	Update
	Delete

	AlterOptions // put Stream, and any LateInto, in place of the definition that differs only in having Options

	Alter       // replace the definition of Stream with this one
	Subscribe   // give the rows of Plan so far, and then as they come
	SetVariable // give the variable Name the value of Plan
	Upkeep      // back up into the directory Name, or without one make a checkpoint
	CreateQuery // keep Sink running as the query Name, whose statement is Text
	DropQuery   // these act on the query Name
	StartQuery
	StopQuery
	RefreshQuery // between the two times of Plan

	Rebalance

	// These take the query Name, or an unnamed one, as Marked. Their rows go to any Sink, or else are the result.
	ExplainPlacement
	ExplainDelay
	Simulate
	ExplainFor // the partial query of Node
	Export     // to the folder that Sink names

	// These give Name to Type or Transformer, or drop it if that is nil.
	DefineType
	DefineTransformer
)

// Command is a statement, in whatever language, bound to a catalog's definitions.
type Command struct {
	Verb    Verb
	Plan    *algebra.Node
	Plain   bool
	Name    string
	Options algebra.Options

	Stream               *Stream
	Replace, IfNotExists bool
	// LateInto, unless nil, is a new stream for the late rows of Stream.
	LateInto *Stream
	// Check scans Stream. It fails on a row that no query could read.
	Check *algebra.Node

	// Chosen selects the rows that an Update or Delete matches.
	Chosen *algebra.Node

	Text          string
	Priority      int
	FromBeginning bool

	Type        *algebra.RowType
	Transformer *Transformer

	Streams []*Stream
	// Marked is Plan with marks for its operators' hints. Visualize has it too.
	Marked   *algebra.Node
	Node     string
	Network  []network.Definition
	Conflict network.Conflict
	// Sink, unless nil, is a Copy or an Insert. Its Plan stands for this command's, with the sink's columns.
	Sink *Command
}

// GivenRows names the source of rows that the engine hands to a plan. No stream's name has a dot.
const GivenRows = "the rows."

// Bound is a statement that is ready to be carried out.
type Bound struct {
	*Command
	// Locate turns a fault in the statement's subject, or in one of its options, into an *sql.Error.
	Locate func(error) error
}
