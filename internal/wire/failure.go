package wire

import (
	"errors"

	"github.com/moteql/moteql/sql"
)

// Failure is an error on its way to a client, and the body of every error in the HTTP API.
type Failure struct {
	// Text is the error as the command line prints it.
	Text    string `json:"error"`
	Message string `json:"message"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Hint    string `json:"hint,omitempty"`
}

// FailureOf returns nil for nil.
func FailureOf(err error) *Failure {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*sql.Error](err); ok {
		return &Failure{Text: err.Error(), Message: e.Message, File: e.File, Line: e.Line, Column: e.Column, Hint: e.Hint}
	}
	return &Failure{Text: err.Error(), Message: err.Error()}
}

// Err reverses FailureOf.
func (f *Failure) Err() error {
	switch {
	case f == nil:
		return nil
	case f.Line == 0:
		return errors.New(f.Text)
	}
	return located{f.Text, &sql.Error{File: f.File, Line: f.Line, Column: f.Column, Message: f.Message, Hint: f.Hint}}
}

// located keeps the server's text, as only that has the line with the carets.
type located struct {
	text  string
	place *sql.Error
}

func (e located) Error() string { return e.text }

func (e located) Unwrap() error { return e.place }
