package main

import (
	"errors"
	"fmt"

	"github.com/moteql/moteql/internal/draw/glyph"
	"github.com/moteql/moteql/internal/engine"
)

func (j job) checkDatabase(std streams) error {
	ctx, stop := untilSignal(false)
	defer stop()
	lines, err := engine.Check(ctx, j.db)
	if err == nil {
		lines = append(lines, "ok")
	}
	for _, line := range lines {
		if _, fault := fmt.Fprintln(std.out, glyph.Escape(line)); fault != nil {
			return errors.Join(err, fault)
		}
	}
	return err
}
