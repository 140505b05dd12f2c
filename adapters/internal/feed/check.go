package feed

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/moteql/moteql/adapters/internal/input"
	"github.com/moteql/moteql/internal/algebra"
)

// Check refuses the formats and encodings that cannot be cut at line breaks.
func Check(o algebra.Options) error {
	extension, compression := input.Extensions(o.Get("path"))
	switch {
	case slices.Contains([]string{"parquet", "arrow"}, strings.ToLower(o.Get("format"))):
		return &algebra.OptionError{Name: "format", Message: "this connector reads lines, and Parquet and Arrow have none"}
	case compression != "", !o.Has("format") && slices.Contains([]string{".parquet", ".parq", ".pq", ".arrow", ".arrows", ".feather"}, extension):
		return &algebra.OptionError{Name: "path", Message: "a compressed, Parquet or Arrow file cannot be read as it grows", Hint: "to read it once, leave out connector"}
	}
	if encoding, err := htmlindex.Get(o.Get("encoding")); err == nil {
		if name, _ := htmlindex.Name(encoding); strings.HasPrefix(name, "utf-16") {
			return &algebra.OptionError{Name: "encoding", Message: "this connector cannot find the ends of lines in UTF-16", Hint: "have the lines written in UTF-8"}
		}
	}
	return nil
}
