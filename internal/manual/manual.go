// Package manual is for the tests that keep the pages under docs true to the program.
package manual

import (
	"flag"
	"os"
	"strings"
	"testing"
)

var rewrite = flag.Bool("rewrite", false, "bring the manual's generated parts and its examples' results up to date")

// Want fails a test unless a page has some text. With the flag -rewrite it first gives the page that text.
func Want(t *testing.T, path, want string) {
	t.Helper()
	if *rewrite {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	has, wants := strings.Split(Read(t, path)+"(end)", "\n"), strings.Split(want+"(end)", "\n")
	for i := range min(len(has), len(wants)) {
		if has[i] != wants[i] {
			t.Fatalf("%s:%d is stale; run make docs\nhas:  %s\nwant: %s", path, i+1, has[i], wants[i])
		}
	}
}

// Read returns a page's text.
func Read(t *testing.T, path string) string {
	t.Helper()
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

// Code returns a text as code in a table's cell.
func Code(text string) string { return "`" + strings.ReplaceAll(text, "|", `\|`) + "`" }

// Plain returns a text as it is written in a table's cell.
func Plain(text string) string {
	return strings.NewReplacer(`\`, `\\`, "|", `\|`, "*", `\*`, "<", `\<`, "$", `\$`).Replace(text)
}
