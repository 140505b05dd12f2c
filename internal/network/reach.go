package network

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// flinkTarget is the only language whose nodes have a URL.
const flinkTarget = "flink"

func restURL(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(text, "?#") {
		return "", errors.New("must be that of Flink's REST API, as in 'http://localhost:8081', without a user or a query")
	}
	return strings.TrimRight(u.String(), "/"), nil
}

func bridgeAddress(text string) (string, error) {
	if address, err := netip.ParseAddr(text); err == nil && !address.IsUnspecified() {
		return address.String(), nil
	}
	return "", errors.New("must be one IP address of this machine, as in '10.0.0.5'")
}

func parallelism(text string) (int, error) {
	const most = 1 << 15 // Flink's own limit
	if n, err := strconv.Atoi(text); err == nil && n >= 1 && n <= most {
		return n, nil
	}
	return 0, fmt.Errorf("must be a whole number from 1 to %d", most)
}

// linkToBase gives each node with a URL the links that it lacks to and from the base, which reaches it directly.
func (n *Network) linkToBase() {
	for i, node := range n.Nodes {
		if node.URL == "" {
			continue
		}
		for _, way := range [][2]int{{Base, i}, {i, Base}} {
			if !slices.ContainsFunc(n.Links, func(l Link) bool { return l.From == way[0] && l.To == way[1] }) {
				n.Links = append(n.Links, Link{From: way[0], To: way[1], Delivery: 1, Bandwidth: min(n.Nodes[Base].Type.Bandwidth, node.Type.Bandwidth)})
			}
		}
	}
}

// Reached returns the network of the base and those nodes with a URL that pass a test, or nil if there are none.
func (n *Network) Reached(test func(Node) bool) *Network {
	reached := func(node Node) bool { return node.URL != "" && node.Type.Target == flinkTarget && test(node) }
	if !slices.ContainsFunc(n.Nodes, reached) {
		return nil
	}
	part, index := &Network{Nodes: []Node{n.Nodes[Base]}}, map[int]int{Base: Base}
	for i, node := range n.Nodes {
		if reached(node) {
			index[i], part.Nodes = len(part.Nodes), append(part.Nodes, node)
		}
	}
	for _, l := range n.Links {
		from, hasFrom := index[l.From]
		if to, hasTo := index[l.To]; hasFrom && hasTo {
			l.From, l.To = from, to
			part.Links = append(part.Links, l)
		}
	}
	return part
}

func (n *Node) checkReach() error {
	if n.URL == "" && n.Bridge == "" && n.Parallelism == 0 {
		return nil
	} else if strings.EqualFold(n.Name, BaseName) {
		return errors.New("the base is this process, and takes no url, bridge or parallelism")
	} else if n.Type.Target != flinkTarget {
		return fmt.Errorf("the node %s is a %s, and only Flink takes url, bridge and parallelism\nhint: add type = 'flink'", n.Name, n.Type.Name)
	}
	return nil
}
