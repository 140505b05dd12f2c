//go:build unix

package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// The workload load makes a database in each engine, and stored reads it.
func usesDatabase(workload string) bool { return workload == "load" || workload == "stored" }

func ourDatabase(scratch string) string   { return filepath.Join(scratch, "history.moteql") }
func theirDatabase(scratch string) string { return filepath.Join(scratch, "history.duckdb") }

// ensureLoaded makes the databases, unless an earlier workload has.
func (b *bench) ensureLoaded(ctx context.Context, input, scratch string) error {
	if _, err := os.Stat(ourDatabase(scratch)); err == nil {
		return nil
	}
	c := b.contest("load", input, scratch)
	return alternate(ctx, 1, &c.ours, &c.theirs)
}

// diskUse compares the sizes of the databases with that of the Parquet file that DuckDB wrote.
func (b *bench) diskUse(scratch string) (string, error) {
	if !slices.ContainsFunc(b.workloads, usesDatabase) {
		return "", nil
	}
	var megabytes [3]float64
	for i, root := range []string{ourDatabase(scratch), theirDatabase(scratch), filepath.Join(b.folder(b.rows), "readings.parquet")} {
		if err := filepath.Walk(root, func(_ string, info fs.FileInfo, err error) error {
			if err == nil && !info.IsDir() {
				megabytes[i] += float64(info.Size()) / 1e6
			}
			return err
		}); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("MoteQL's database takes %.1f MB, DuckDB's %.1f MB, and DuckDB's Parquet file %.1f MB.\n", megabytes[0], megabytes[1], megabytes[2]), nil
}
