package dataflow

import (
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
)

// Step runs a tree on the rows that are pushed to it. Its leaves are Receive
// and Values nodes, or a Scan, which takes all its source's columns as the input 0.
type Step interface {
	// OnRejected has a function hear of the rows and cells that a Scan passes over, where its source's on_error lets it.
	OnRejected(hear func(*algebra.BadRow))
	// Push gives an input rows, which may be nil and have no selection, and then a watermark.
	Push(input int, rows *batch.Batch, mark int64) error
	// Size returns the bytes of the operators' state.
	Size() int
	// Release frees the transformers of a step that is given up before its end.
	Release()
	// Save returns all that the step carries from one Push to the next. A step that has failed has nothing to save.
	Save() ([]byte, error)
	// Restore gives a new step the state that one of the same plan saved. After an error the step is of no more use.
	//
	// Restore puts out nothing. But what NewStep has put out, of Values that needed no input, the saved step gave too.
	Restore(saved []byte) error
}

// Sink takes an operator's or a Step's output: batches, which are good until Push returns, and rising watermarks.
// Those of a Step have no selection.
type Sink interface {
	Push(b *batch.Batch) error
	Advance(t int64) error
}
