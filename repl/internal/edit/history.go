package edit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const historyLimit = 1000

// HistoryFile is the path of a file with one quoted entry a line, which only
// its owner can read. Shells that run at once all append to it.
type HistoryFile string

// Load returns the newest entries, oldest first, and drops the rest from a file
// that has grown to twice the limit. It passes over a line that a crash cut short.
func (h HistoryFile) Load() ([]string, error) {
	data, err := os.ReadFile(string(h))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	lines := strings.SplitAfter(string(data), "\n")
	newest := lines[max(len(lines)-1-historyLimit, 0):]
	if len(lines) > 2*historyLimit {
		err = os.WriteFile(string(h), []byte(strings.Join(newest, "")), 0o600)
	}
	var entries []string
	for _, line := range newest {
		if entry, err := strconv.Unquote(strings.TrimSpace(line)); err == nil {
			entries = append(entries, entry)
		}
	}
	return entries, err
}

// Add appends an entry.
func (h HistoryFile) Add(entry string) error {
	if err := os.MkdirAll(filepath.Dir(string(h)), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(string(h), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(strconv.Quote(entry) + "\n")
	return errors.Join(err, f.Close())
}
