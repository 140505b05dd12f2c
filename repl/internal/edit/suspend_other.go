//go:build !unix

package edit

import "errors"

func suspend() error { return errors.New("this system has no job control") }
