package judge

import (
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A statement with a word dropped, repeated or swapped for another may fail, but never with a panic.
func TestMangledStatements(t *testing.T) {
	var scripts [][]block
	for _, name := range []string{"aql", "pipelines", "plain_sql", "joins", "fill", "relation_to_stream", "sensor_recipes", "json_and_arrays"} {
		script, err := os.ReadFile("../../testdata/exec/" + name + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		scripts = append(scripts, parseScript(string(script)))
	}
	t.Chdir(t.TempDir())
	word := regexp.MustCompile(`\s*(\$?\w+|'[^']*'|->|\S)`)
	for _, seed := range seeds(24) {
		r, u := rand.New(rand.NewPCG(seed, 0)), newUser(t)
		for _, b := range scripts[seed%uint64(len(scripts))] {
			if b.isProse() || strings.HasPrefix(b.text, "cat ") {
				continue
			}
			for range 8 {
				if b.file != "" || strings.Contains(b.text, "CREATE") {
					break
				}
				words := word.FindAllString(b.text, -1)
				at, other := r.IntN(len(words)), words[r.IntN(len(words))]
				words = slices.Replace(words, at, at+1, [][]string{nil, {other}, {other}, {words[at], other}}[r.IntN(4)]...)
				if _, err := u.perform(block{text: strings.Join(words, "")}); err != nil && strings.Contains(err.Error(), "internal error") {
					t.Errorf("seed %d: %s\n%v", seed, strings.Join(words, ""), err)
				}
			}
			if _, err := u.perform(b); err != nil && strings.Contains(err.Error(), "internal error") {
				t.Errorf("seed %d: %s\n%v", seed, b.text, err)
			}
		}
		u.leave(t)
	}
}
