//go:build unix

package main

import (
	"bufio"
	"bytes"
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
	if err := dropHeader(filepath.Join(answers, "rows.csv"), filepath.Join(b.folder(b.rows), "readings.csv")); err != nil {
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
		if err := addHeader(answer, c.ours.answer, parts); err != nil {
			return "", err
		}
		_, disagreement := compareAnswers(c.ours.answer, answer)
		err = errors.Join(err, disagreement)
		report += fmt.Sprintf("Flink's %s takes %.1f s and %.0f MiB, and MoteQL %.3f of that time.\n", c.name, t.seconds[0], t.mebibytes[0], median(c.ours.seconds)/t.seconds[0])
	}
	return report, err
}

func dropHeader(to, from string) (err error) {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, in.Close()) }()
	rows := bufio.NewReader(in)
	if _, err := rows.ReadString('\n'); err != nil {
		return err
	}
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, rows)
	return errors.Join(err, out.Close())
}

// addHeader puts the parts of an answer after the header of another.
func addHeader(to, headed string, parts []string) error {
	text, err := os.ReadFile(headed)
	text = text[:bytes.IndexByte(text, '\n')+1]
	for _, part := range parts {
		rows, readErr := os.ReadFile(part)
		text, err = append(text, rows...), errors.Join(err, readErr)
	}
	return errors.Join(err, os.WriteFile(to, text, 0o600))
}
