package syntax

import "fmt"

// Error is a mistake at a place in a statement.
type Error struct {
	Span    Span
	Message string
	Hint    string // what would work
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an error at a place.
func Errorf(at Span, format string, args ...any) *Error {
	return &Error{Span: at, Message: fmt.Sprintf(format, args...)}
}

// WithHint sets the hint and returns e.
func (e *Error) WithHint(hint string) *Error {
	e.Hint = hint
	return e
}
