package sql_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/moteql/moteql/sql"
)

func ExampleSplit() {
	for statement, err := range sql.Split("report.sql", strings.NewReader("SELECT ';';\nSHOW STREAMS")) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(statement.Line, statement.Text)
	}
	// Output:
	// 1 SELECT ';'
	// 2 SHOW STREAMS
}
