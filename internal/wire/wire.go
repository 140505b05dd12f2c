// Package wire is what our own client and the server say to each other.
//
// Each call is a POST of one Request to Prefix and the call's name, in gob. The answer is one
// Reply, or for Execute a series of Frames, or a status of 400 or more with a Failure in JSON.
// A change that an older program would misread needs a new Prefix.
package wire

import (
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/sql"
)

// Prefix starts the path of every call, and ContentType is that of requests and answers.
const (
	Prefix      = "/rpc/1/"
	ContentType = "application/vnd.moteql.gob"
)

// The calls that need no session.
const (
	Ping    = "ping"
	Open    = "open"
	Columns = "columns"
	Append  = "append"
)

// The calls on a session. If the server no longer has it, the status is 410 and nothing was done.
const (
	Execute  = "execute"
	Report   = "progress"
	Begin    = "begin"
	Commit   = "commit"
	Rollback = "rollback"
	Given    = "given"
	Await    = "await"
	Finish   = "finish"
	// Hold's answer never ends. When its connection does, the session's followed queries are
	// killed and its transaction is rolled back, as they would be with a process of their own.
	Hold = "hold"
)

// Leave says what becomes of the rows of a query that a statement leaves running.
type Leave uint8

const (
	// Stream makes them the statement's result.
	Stream Leave = iota
	// Detach only counts them.
	Detach
	// Follow keeps them for Given.
	Follow
)

// Apply does that to a result of the engine.
func (l Leave) Apply(result interface {
	Detach()
	Follow()
}) {
	switch l {
	case Detach:
		result.Detach()
	case Follow:
		result.Follow()
	}
}

// Request has the fields of every call.
type Request struct {
	Session   string
	Statement sql.Statement
	Leave     Leave
	Stream    string
	Names     []string
	// Rows are those to append, or the one row of a statement's arguments.
	Rows Rows
}

// Reply has the fields of every answer.
type Reply struct {
	Session  string
	Columns  batch.Schema
	Progress Progress
	Ready    bool
	Given    []Result
	Warnings []string
	// Failure, unless nil, is that of followed queries, whose rows count all the same.
	Failure *Failure
}

// Progress is how much input a statement has read.
type Progress struct{ Rows, Bytes, TotalBytes int64 }

// A Frame has one of its fields. A result is a Head, any number of Rows, and an End.
type Frame struct {
	Head *Head
	Rows *Rows
	End  *End
}

// Head describes a result.
type Head struct {
	Schema           batch.Schema // nil for a statement with no result
	Zone             string
	SessionZone      string // after the statement
	Affected         int64
	Query            string
	Plain, Continues bool
}

// End says how a result ended. Without one, it was cut off.
type End struct {
	Warnings, Notes []string
	Failure         *Failure
}

// Result is a result that is whole already.
type Result struct {
	Head Head
	Rows []Rows
}
