package main

import (
	"os"
	"strings"
	"testing"
)

func TestPlace(t *testing.T) {
	t.Chdir(t.TempDir())
	const problem = `{
		"base": "server",
		"nodes": [{"name": "mote"}, {"name": "relay", "memory": 4}, {"name": "server"}],
		"distance": [[0, 1, 4], [1, 0, 3], [4, 3, 0]],
		"operators": [
			{"name": "sense", "cost": [1, null, null]},
			{"name": "filter", "cost": [null, 2, 1], "memory": 4},
			{"name": "sink", "cost": [null, null, 0]}],
		"channels": [{"from": "sense", "to": "filter", "bandwidth": 10}, {"from": "filter", "to": "sink", "bandwidth": 1}]}`
	const (
		optimum = `{"cost": 16, "optimal": true, "placement": {"sense": "mote", "filter": "relay", "sink": "server"}}` + "\n"
		atBase  = `{"cost": 42, "optimal": false, "placement": {"sense": "mote", "filter": "server", "sink": "server"}}` + "\n"
	)
	check(t, os.WriteFile("p.json", []byte("\ufeff"+problem), 0o644))
	for _, test := range []struct {
		args, stdin    string
		status         int
		stdout, stderr string // all of one, and part of the other
	}{
		{args: "place p.json", stdout: optimum},
		{args: "--method exact place - --budget 1", stdin: problem, stdout: optimum},
		{args: "place p.json --method forward", stdout: atBase},
		{args: "place p.json --method local", stdout: atBase},
		{args: "place p.json --method local --hops 3", stdout: optimum},
		{args: "place -", stdin: `{"nodes": [{"name": "a"}], "operators": []}`, stdout: `{"cost": 0, "optimal": true, "placement": {}}` + "\n"},

		{args: "place absent.json", status: failed, stderr: "absent.json: no such file"},
		{args: "place .", status: failed, stderr: "is a directory"},
		{args: "place -", stdin: "{\n,", status: failed, stderr: "standard input: line 2, column 1"},
		{args: "place -", stdin: strings.Replace(problem, "[0, 1, 4]", "[0, null, null]", 1), status: failed, stderr: "no route from sense"},

		{args: "place", status: wrongUsage, stderr: "needs one file"},
		{args: "place ", status: wrongUsage, stderr: "needs one file"},
		{args: "place p.json p.json", status: wrongUsage, stderr: "needs one file"},
		{args: "place p.json --method exat", status: wrongUsage, stderr: "did you mean exact?"},
		{args: "place p.json --budget 0", status: wrongUsage, stderr: "--budget must be"},
		{args: "place p.json --hops NaN", status: wrongUsage, stderr: "--hops"},
		{args: "place p.json --format csv", status: wrongUsage, stderr: "does not go with place"},
		{args: "run p.json --method cut", status: wrongUsage, stderr: "only with place"},
		{args: "plcae p.json", status: wrongUsage, stderr: "did you mean place?"},
	} {
		status, stdout, stderr := invoke(test.stdin, strings.Split(test.args, " ")...)
		if status != test.status || stdout != test.stdout || !strings.Contains(stderr, test.stderr) || test.stderr == "" && stderr != "" {
			t.Errorf("%q: status %d, output %q, messages %q", test.args, status, stdout, stderr)
		}
	}
}
