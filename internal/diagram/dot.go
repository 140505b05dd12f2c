package diagram

import (
	"bytes"
	"fmt"
	"strings"
)

// Graphviz reads entities as well as backslashes in a label.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// DOT writes the graph for Graphviz, with the inputs numbered where a node has several.
func (g Graph) DOT() []byte {
	out := bytes.NewBufferString("digraph plan {\n  node [shape=box, style=rounded, fontname=monospace];\n")
	for i, n := range g {
		lines := n.label(60)
		for k, line := range lines {
			lines[k] = dotEscapes.Replace(line)
		}
		fmt.Fprintf(out, "  n%d [label=\"%s\"];\n", i, strings.Join(lines, `\n`))
		for k, input := range n.Inputs {
			fmt.Fprintf(out, "  n%d -> n%d", input, i)
			if len(n.Inputs) > 1 {
				fmt.Fprintf(out, " [label=%d]", k+1)
			}
			out.WriteString(";\n")
		}
	}
	out.WriteString("}\n")
	return out.Bytes()
}
