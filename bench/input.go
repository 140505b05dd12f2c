//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strconv"
)

func (b *bench) folder(rows int) string { return filepath.Join(b.data, b.shaped(strconv.Itoa(rows))) }

// shaped gives the name that something has for the chosen data set.
func (b *bench) shaped(name string) string {
	if b.wide {
		return name + "_wide"
	}
	return name
}

// input returns the folder with that many readings, generated if need be, and
// read once so that the engine that runs first does not pay for the disk.
func (b *bench) input(ctx context.Context, rows int) (string, error) {
	dir := b.folder(rows)
	_, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = b.generate(ctx, dir, rows)
	}
	for _, name := range []string{"readings.csv", "readings.jsonl", "readings.parquet", "positions.csv", "sorted.csv", "million.csv"} {
		if err == nil {
			err = warm(filepath.Join(dir, name))
		}
	}
	return dir, err
}

// generate gives the folder its name only when it is whole.
func (b *bench) generate(ctx context.Context, dir string, rows int) error {
	log.Printf("generating %d rows in %s", rows, dir)
	partial := dir + ".partial"
	if err := os.MkdirAll(partial, 0o755); err != nil {
		return err
	}
	script := fmt.Sprintf("SET VARIABLE row_count = %d;\n%s", rows, query("duckdb", b.shaped("generate")))
	generator := trial{command: b.duckdbCommand(script), input: partial}
	if err := generator.run(ctx); err != nil {
		return err
	}
	return os.Rename(partial, dir)
}

func warm(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, f)
	return errors.Join(err, f.Close())
}
