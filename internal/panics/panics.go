// Package panics keeps a panic in one query from ending the process.
package panics

import "fmt"

// Catch, deferred, turns a panic into an error.
func Catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error: %v\nhint: this is a fault in MoteQL; please report it with the statement", cause)
	}
}

// Caught returns the error or panic of some work.
func Caught(work func() error) (err error) {
	defer Catch(&err)
	return work()
}
