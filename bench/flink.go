//go:build unix

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// flinkWorkloads are those that Flink ends in a minute or so.
var flinkWorkloads = []string{"filter", "tumble", "hop"}

// competeWithFlink runs each of its workloads once, in streaming mode, and says how that went.
func (b *bench) competeWithFlink(ctx context.Context, contests []*contest, answers string) (report string, err error) {
	if b.flink == "" || b.wide {
		return "", nil
	}
	runner, err := queries.ReadFile("queries/flink/Statements.java")
	if err = errors.Join(err, os.WriteFile(filepath.Join(answers, "Statements.java"), runner, 0o600)); err != nil {
		return "", err
	}
	// Flink's CSV has no header.
	if err := copyRows(filepath.Join(answers, "rows.csv"), "", filepath.Join(b.folder(b.rows), "readings.csv")); err != nil {
		return "", err
	}
	for _, c := range contests {
		if !slices.Contains(flinkWorkloads, c.name) {
			continue
		}
		log.Println("running", c.name, "in Flink")
		command := []string{"java", "-cp", filepath.Join(b.flink, "lib", "*"), "Statements.java"}
		t := trial{command: append(command, strings.Split(strings.TrimSuffix(b.script("flink", c.name), ";\n"), ";\n")...), input: answers, makes: filepath.Join(answers, "parts")}
		if err := t.run(ctx); err != nil {
			return "", err
		}
		parts, _ := filepath.Glob(filepath.Join(t.makes, "part-*")) // the pattern is valid
		answer := filepath.Join(answers, "flink.csv")
		if err := copyRows(answer, c.ours.answer, parts...); err != nil {
			return "", err
		}
		_, disagreement := compareAnswers(c.ours.answer, answer)
		err = errors.Join(err, disagreement)
		report += fmt.Sprintf("Flink's %s takes %.1f s and %.0f MiB, and MoteQL %.3f of that time.\n", c.name, t.seconds[0], t.mebibytes[0], median(c.ours.seconds)/t.seconds[0])
	}
	return report, err
}

// copyRows puts some files after the header of another, or with "" for that, without their own.
func copyRows(to, headed string, from ...string) (err error) {
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	for _, path := range slices.DeleteFunc(append([]string{headed}, from...), func(path string) bool { return path == "" }) {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		text, first := bufio.NewReader(f), ""
		if path == headed || headed == "" {
			first, err = text.ReadString('\n')
		}
		if path == headed && err == nil {
			_, err = io.WriteString(out, first)
		} else if err == nil {
			_, err = io.Copy(out, text)
		}
		if err = errors.Join(err, f.Close()); err != nil {
			return err
		}
	}
	return nil
}
