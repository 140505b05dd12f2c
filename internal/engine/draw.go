package engine

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/diagram"
	"github.com/moteql/moteql/sql"
)

// visualize draws a plan as the result, or into the file that the command names.
func (r *run) visualize(c sql.Bound, result *Result) error {
	graph := graphOf(r.optimize(c.Plan))
	var lines []string
	var data []byte
	var err error
	switch extension := strings.ToLower(filepath.Ext(c.Name)); {
	case c.Name == "" || extension == ".txt":
		lines, err = graph.Lines()
		data = []byte(strings.Join(lines, "\n") + "\n")
	case extension == ".svg":
		data, err = graph.SVG()
	case extension == ".dot" || extension == ".gv":
		data = graph.DOT()
	default:
		return c.Locate(fmt.Errorf("cannot tell from its name how to draw into %s\nhint: end it in .svg, .dot, .gv or .txt", filepath.Base(c.Name)))
	}
	switch {
	case err != nil:
		return c.Locate(fmt.Errorf("%w\nhint: write it to a .dot file, which has no limit", err))
	case c.Name == "":
		return result.startLines("plan", lines)
	}
	if err := replaceFile(c.Name, data); err != nil {
		return c.Locate(fmt.Errorf("cannot write %s: %w", c.Name, errors.Unwrap(err)))
	}
	return nil
}

func (r *Result) startLines(column string, lines []string) error {
	r.Plain = true
	return r.start(batch.Schema{{Name: column, Type: batch.Text}}, func(emit emitter) error {
		out := batch.New([]batch.Type{batch.Text})
		for _, line := range lines {
			out.Cols[0].AppendString(line)
		}
		out.N = len(lines)
		return emit(out)
	})
}

// graphOf has a box for each operator, however many read it, and one for the result.
func graphOf(plan *algebra.Node) (graph diagram.Graph) {
	boxes := map[*algebra.Node]int{}
	var add func(*algebra.Node) int
	add = func(n *algebra.Node) int {
		if i, ok := boxes[n]; ok {
			return i
		}
		box := diagram.Node{Title: n.Name()}
		box.Detail = strings.TrimPrefix(strings.TrimPrefix(n.String(), box.Title), " ")
		for _, input := range n.Inputs {
			box.Inputs = append(box.Inputs, add(input))
		}
		boxes[n], graph = len(graph), append(graph, box)
		return boxes[n]
	}
	last := add(plan)
	return append(graph, diagram.Node{Title: "Result", Detail: strings.Join(plan.Schema.Names(), ", "), Inputs: []int{last}})
}

// replaceFile leaves what was at path alone unless it succeeds. Its errors wrap their cause.
func replaceFile(path string, data []byte) error {
	mode := fs.FileMode(0o666)
	if old, err := os.Stat(path); err == nil && !old.Mode().IsRegular() {
		return os.WriteFile(path, data, mode) // a device or pipe must be written to, not replaced
	} else if err == nil {
		mode = old.Mode().Perm()
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
	}
	draft := filepath.Join(filepath.Dir(path), ".moteql-"+rand.Text())
	defer func() { _ = os.Remove(draft) }() // it is gone once renamed
	if err := os.WriteFile(draft, data, mode); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
