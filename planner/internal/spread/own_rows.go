package spread

import (
	"fmt"

	"github.com/moteql/moteql/internal/placed"
)

// deaf reports whether a node's language can read only that node's own sensors.
func (v *variant) deaf(node int) bool {
	_, is := v.Targets[v.Network.Nodes[node].Type.Target].(placed.Deaf)
	return is
}

func (v *variant) othersRows(c *piece, node int) error {
	n := &v.Network.Nodes[node]
	return fmt.Errorf("the node %s is a %s, which reads only its own sensors, and %s needs rows from another node\nhint: pin it where its rows start, or to a gateway", n.Name, n.Type.Name, v.name(c))
}
