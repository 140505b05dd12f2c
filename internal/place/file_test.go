package place

import (
	"strings"
	"testing"
)

func TestBadFiles(t *testing.T) {
	const (
		two = `{"nodes": [{"name": "a", "capacity": 3}, {"name": "b", "capacity": 1, "memory": 5}],` + "\n"
		fg  = two + `"operators": [{"name": "f", "cost": [1, null]}, {"name": "g", "cost": [null, 1]}],` + "\n"
	)
	operators := func(list string) string { return two + `"operators": [` + list + `]}` }
	for _, test := range [][2]string{
		{" ", "it is empty"},
		{`{"nodes": [`, "line 1, column 12: the file ends before"},
		{"{\n  \"nodes\": [,]}", "line 2, column 13: invalid character ','"},
		{`{} {}`, "line 1, column 4"},
		{strings.Repeat("[", 1<<20), "exceeded max depth"},
		{"\n []", "line 2, column 2: the problem must be an object, not a list"},
		{`{"nodes": 3}`, "column 11: nodes must be a list, not 3"},
		{` {"Nodes": []}`, "column 3: the problem has the unknown key \"Nodes\"\nhint: did you mean nodes?"},
		{`{"nodes": [], "nodes": []}`, `column 15: the problem has the key "nodes" twice`},
		{"\ufeff{}", `column 1: the problem has no "nodes"`},
		{`{"nodes": []}`, "there are no nodes"},
		{`{"nodes": [{"name": 7}]}`, `"name" of node 1 must be a name in quotes, not 7`},
		{`{"nodes": [{"name": "é"}, {"name": "é"}]}`, `column 36: two nodes are called "é"`},
		{`{"nodes": [{"name": "a", "memory": -1}]}`, "the memory of the node a must be a number from 0 to 1e50, not -1"},
		{fg + `"base": "c"}`, `line 3, column 9: the problem names the unknown node "c"`},
		{fg + `"distance": [[0, 1]]}`, "a row for each node: 2, not 1"},
		{fg + `"distance": [[0, 1], [1e999, 0]]}`, "line 3, column 23: entry 1 of the distances from b"},
		{fg + `"channels": [{"from": "f", "to": "h", "bandwidth": 1}]}`, `channel 1 names the unknown operator "h"`},
		{fg + `"channels": [{"from": "f", "to": "g"}]}`, `channel 1 has no "bandwidth"`},
		{operators(`{"name": "f", "cost": [1]}`), "the cost of f must have an entry for each node: 2, not 1"},
		{operators(`{"name": "f", "cost": [1, "2"]}`), `line 2, column 41: entry 2 of the cost of f must be null or a number`},
		{operators(`{"name": "f", "cost": [1, 1], "lod": 1}`), "did you mean load?"},

		{operators(`{"name": "f", "cost": [null, 1], "move_cost": [1, null]}`), "no node can run f"},
		{operators(`{"name": "f", "cost": [1, 1], "load": 4}`), "f fits on no node: it needs 4 of the node a, whose capacity is 3"},
		{operators(`{"name": "f", "cost": [null, 1], "memory": 3}, {"name": "g", "cost": [null, 1], "memory": 3}`),
			"no placement works: the node b has a memory of 5, and the operators that can go nowhere else need 6"},
		{operators(`{"name": "f", "cost": [1, 1], "load": 3}, {"name": "g", "cost": [1, 1], "load": 1}, {"name": "h", "cost": [1, 1], "load": 1}`),
			"need a capacity of 5 in all, and the nodes that can run them have 4"},
		{fg + `"distance": [[0, null], [1, 0]], "channels": [{"from": "f", "to": "g", "bandwidth": 0}]}`, "no route from f on the node a to g on the node b"},
	} {
		p, err := Read(strings.NewReader(test[0]), 2)
		if err == nil {
			_, err = Solve(t.Context(), p, Best, DefaultBudget)
		}
		if err == nil || !strings.Contains(err.Error(), test[1]) {
			t.Errorf("%.300s\ngot  %v\nwant %s", test[0], err, test[1])
		}
	}
}
