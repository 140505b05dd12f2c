// Package file is the sink that appends rows to a file, and rotates it.
//
// The file holds whole records whenever rows count as sent. What a crash leaves
// after the last of them is cut off before the next is written.
package file

import (
	"cmp"
	"math"
	"strings"

	"github.com/moteql/moteql/adapters/internal/input"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/connector"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/option"
)

func init() {
	connector.Register(connector.Connector{Name: "file", Sink: &connector.Sink{
		Doc: "Appends rows to a file of CSV or JSON Lines.",
		Options: []connector.Option{
			{Name: "path", Doc: "The file. Its extension gives the format, and .gz packs it.", Check: option.NotEmpty, Path: true, Required: true},
			{Name: "rotate_size", Doc: "The size at which to start a new file, such as '10MB'.", Check: isSize},
			{Name: "rotate_every", Doc: "Start a new file in each period of this length, by the clock in UTC.", Check: option.Period},
			{Name: "keep", Doc: "How many rotated files to keep; by default all.", Check: option.Whole(1, math.MaxInt32)},
		},
		Formats: true,
		Check:   check,
		Uniform: headed,
		Open:    open,
	}})
}

func isSize(value string) error {
	size, err := literal.ParseSize(value)
	return option.Must(err == nil && size > 0, "a size such as '10MB' or '1GiB'")
}

func check(o algebra.Options, _ batch.Schema) error {
	if o.Has("keep") && !o.Has("rotate_size") && !o.Has("rotate_every") {
		return &algebra.OptionError{Name: "keep", InName: true, Message: "the option keep needs rotate_size or rotate_every"}
	}
	_, err := layoutOf(o)
	return err
}

// headed reports whether each file begins with the names of its columns.
func headed(o algebra.Options) bool {
	l, _ := layoutOf(o) // it has been checked
	return l.format == "csv" && connector.Config{Options: o}.Bool("header", true)
}

// layout is how rows stand in the file.
type layout struct {
	format    string // csv or jsonl
	delimiter string
	packed    bool
}

func layoutOf(o algebra.Options) (layout, error) {
	extension, compression := input.Extensions(o.Get("path"))
	format, culprit := strings.ToLower(o.Get("format")), "format"
	if format == "" {
		format, culprit = cmp.Or(strings.TrimPrefix(extension, "."), "csv"), "path"
	}
	l := layout{format: "csv", delimiter: ",", packed: compression != ""}
	if compression == ".zst" {
		return l, &algebra.OptionError{Name: "path", Message: "a sink cannot append to a .zst file", Hint: "use .gz"}
	}
	switch format {
	case "csv", "tsv":
		if format == "tsv" || extension == ".tsv" {
			l.delimiter = "\t"
		}
		l.delimiter = cmp.Or(o.Get("delimiter"), l.delimiter)
	case "json", "jsonl", "ndjson":
		l.format = "jsonl"
		for _, name := range []string{"header", "delimiter"} {
			if o.Has(name) {
				return l, &algebra.OptionError{Name: name, InName: true, Message: "the option " + name + " has no effect on the format " + format}
			}
		}
	case "parquet", "parq", "pq":
		return l, &algebra.OptionError{Name: culprit, Message: "a sink cannot append to Parquet, which is unreadable until the file is finished", Hint: "write csv or jsonl, and convert the rotated files with COPY"}
	default:
		return l, &algebra.OptionError{Name: culprit, Message: "a file sink cannot write the format " + format, Hint: "set format to csv, tsv or jsonl"}
	}
	return l, nil
}
