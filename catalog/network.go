package catalog

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dgraph-io/badger/v4"

	"github.com/moteql/moteql/internal/network"
)

// The network is stored as a numbered record for each statement that changed it, so
// that a change is atomic and costs no more as the network grows.
const networkPrefix = "network/"

type networkChange struct {
	// Whole says that the changes before it no longer count.
	Whole       bool `json:",omitempty"`
	Definitions []network.Definition
}

func networkKey(number int) string { return fmt.Sprintf("%s%012d", networkPrefix, number) }

func (c *catalog) loadNetwork(txn *badger.Txn) error {
	return eachRecord(txn, networkPrefix, func(key string, change *networkChange) {
		if c.networkChanges, _ = strconv.Atoi(strings.TrimPrefix(key, networkPrefix)); change.Whole {
			c.atlas = network.NewAtlas()
		}
		c.atlas.Apply(change.Definitions)
		c.networkKeys = append(c.networkKeys, key)
	})
}

// manyChanges is how many records are folded into one.
const manyChanges = 4096

func (c *catalog) record(change networkChange) error {
	key := networkKey(c.networkChanges + 1)
	if err := putRecord(c, key, &change); err != nil || c.claim == nil {
		return err
	}
	c.networkChanges, c.networkKeys = c.networkChanges+1, append(c.networkKeys, key)
	for change.Whole && len(c.networkKeys) > 1 {
		if err := putRecord[networkChange](c, c.networkKeys[0], nil); err != nil {
			return err
		}
		c.networkKeys = c.networkKeys[1:]
	}
	return nil
}

func (c *catalog) ChangeNetwork(definitions []network.Definition, conflict network.Conflict) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	changes, at, err := c.atlas.Check(definitions, conflict)
	if err != nil || len(changes) == 0 {
		return at, err
	}
	if len(c.networkKeys) >= manyChanges {
		err = c.record(networkChange{Whole: true, Definitions: c.atlas.Definitions()})
	}
	if err == nil {
		err = c.record(networkChange{Definitions: changes})
	}
	if err != nil {
		return -1, err
	}
	c.atlas.Apply(changes)
	return len(changes), nil
}

func (c *catalog) Network() *network.Network {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.atlas.Network()
}

func (c *catalog) NodeTypes() []network.Type {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.atlas.Types()
}
