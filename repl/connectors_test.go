package repl

// The example of CREATE SINK needs one.
import _ "github.com/moteql/moteql/adapters/file"
