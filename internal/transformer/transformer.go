// Package transformer is where the engine meets a WebAssembly sandbox, which a program may or
// may not link. It also holds the code of the modules that this process can run, by hash.
package transformer

import (
	"context"
	"errors"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Program is a compiled module. It is safe for concurrent use.
type Program interface {
	// Start returns a guest that has seen no row.
	Start(ctx context.Context, t *algebra.Transform) (Guest, error)
	// Restore returns a guest that goes on from where another was saved.
	Restore(t *algebra.Transform, saved []byte) (Guest, error)
}

// Guest is a running module, for one goroutine at a time. After an error it can only be closed.
type Guest interface {
	// Transform appends the rows that come of some others to out, with their times.
	Transform(ctx context.Context, in *Rows, out *batch.Batch) error
	Save() ([]byte, error)
	// Size returns the bytes held.
	Size() int
	Close()
}

// Rows are those of one call of a guest.
type Rows struct {
	// Order has the input of each row, and Times its event time.
	Order []int32
	Times []int64
	// Inputs has the rows of each input.
	Inputs []Run
}

// Run is the rows [From, To) of a batch.
type Run struct {
	Rows     *batch.Batch
	From, To int
}

// Compiler checks and compiles a module.
type Compiler func(context.Context, Module) (Program, error)

var compiler Compiler

// Register is for the sandbox's init function.
func Register(c Compiler) { compiler = c }

// Compile returns a module's program.
func Compile(ctx context.Context, m Module) (Program, error) {
	if compiler == nil {
		return nil, errors.New("this program is built without WebAssembly\nhint: add import _ \"github.com/moteql/moteql/wasm\"")
	}
	return compiler(ctx, m)
}
