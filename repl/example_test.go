package repl_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/moteql/moteql"
	"github.com/moteql/moteql/repl"
)

func ExampleConsole_Run() {
	db, err := moteql.Open("")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	console, err := repl.New(os.Stdin, os.Stdout, os.Stderr, "markdown")
	if err != nil {
		log.Fatal(err)
	}
	if err := console.Run(context.Background(), db.NewSession(), "sum.sql", strings.NewReader("SELECT 1 + 1 AS two")); err != nil {
		console.Report(err)
	}
	// Output:
	// | two |
	// | ---: |
	// | 2 |
}
