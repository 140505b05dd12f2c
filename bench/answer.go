//go:build unix

package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// compareAnswers checks that two CSV files hold the same rows in any order, with
// numbers equal to nine digits. It returns how many the first has.
func compareAnswers(ourFile, theirFile string) (rows int, err error) {
	ours, err := readAnswer(ourFile)
	if err != nil {
		return 0, err
	}
	rows = len(ours) - 1
	theirs, err := readAnswer(theirFile)
	if err != nil {
		return rows, err
	}
	if len(ours) != len(theirs) {
		return rows, fmt.Errorf("MoteQL has %d rows, and its peer %d", rows, len(theirs)-1)
	}
	for i := range ours {
		if !slices.EqualFunc(ours[i], theirs[i], sameCell) {
			return rows, fmt.Errorf("MoteQL has the row %v, where its peer has %v", ours[i], theirs[i])
		}
	}
	return rows, nil
}

// readAnswer returns the header, then the rows in order. Every workload's rows
// begin with a time and a sensor, which no other row has.
func readAnswer(path string) ([][]string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	lines, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(lines) == 0 {
		return nil, fmt.Errorf("%s has no header", path)
	}
	for _, row := range lines[1:] {
		// DuckDB writes a blank for RFC 3339's T, and no zone.
		t, err := time.Parse(time.DateTime, strings.TrimSuffix(strings.Replace(row[0], "T", " ", 1), "Z"))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		row[0] = t.Format(time.RFC3339Nano)
	}
	slices.SortFunc(lines[1:], slices.Compare)
	return lines, nil
}

func sameCell(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return a == b || errX == nil && errY == nil && math.Abs(x-y) <= 1e-9*min(math.Abs(x), math.Abs(y))
}
