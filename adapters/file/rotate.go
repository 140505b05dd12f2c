package file

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/moteql/moteql/adapters/internal/input"
)

// stamp follows the stem of a rotated file. Its hyphen sorts before the current file's dot, so a glob reads in order.
const stamp = "-20060102T150405.000Z"

// rotate names the file by the time of its last write, and starts another.
func (s *sender) rotate(ctx context.Context) error {
	folder, name := filepath.Dir(s.path), filepath.Base(s.path)
	format, compression := input.Extensions(name)
	at := max(0, len(name)-len(format)-len(compression))
	stem, extension := name[:at], name[at:]
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	var rotated []string
	when := s.file.written.UTC().Truncate(time.Millisecond)
	for _, entry := range entries {
		then, err := time.Parse(stamp, strings.TrimSuffix(strings.TrimPrefix(entry.Name(), stem), extension))
		if err != nil || entry.Name() != stem+then.Format(stamp)+extension {
			continue
		}
		rotated = append(rotated, entry.Name())
		// Names only rise, even if the clock is put back: none is overwritten, and the oldest sorts first.
		if !when.After(then) {
			when = then.Add(time.Millisecond)
		}
	}
	// Windows renames no open file.
	err, s.file = s.file.Close(), nil
	if err != nil {
		return err
	}
	if err := os.Rename(s.path, filepath.Join(folder, stem+when.Format(stamp)+extension)); err != nil {
		return err
	}
	for ; s.keep > 0 && len(rotated) >= s.keep; rotated = rotated[1:] {
		if err := os.Remove(filepath.Join(folder, rotated[0])); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	s.file, err = openCurrent(ctx, s.path, s.layout)
	return err
}
