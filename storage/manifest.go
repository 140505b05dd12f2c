package storage

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/moteql/moteql/internal/durable"
)

const (
	manifestName  = "manifest"
	manifestDraft = "manifest.new"
)

// A manifest is the store after the record at Position. On disk it has no loose rows.
type manifest struct {
	Position int64
	Tables   map[int64]*table
	Notes    map[string][]byte
	Holds    map[string]int64
	// Retired lists the segments that no table has any more, and that have not been deleted.
	Retired []retired
}

type retired struct {
	Number int64
	// Position is that of the last record that may name it.
	Position int64
	version  int64
}

// write puts the manifest in place, as its checksum and a line of JSON. unsure says that an error came too late to tell which one a restart would find.
func (m *manifest) write(disk durable.Disk) (unsure bool, err error) {
	text, err := json.Marshal(m)
	if err == nil {
		err = writeFile(disk, manifestDraft, func(w io.Writer) error {
			_, err := fmt.Fprintf(w, "%08x %s\n", crc32.Checksum(text, castagnoli), text)
			return err
		})
	}
	if err == nil {
		err = disk.Sync() // the segments that it names
	}
	if err != nil {
		return false, err
	} else if err = disk.Rename(manifestDraft, manifestName); err == nil {
		err = disk.Sync()
	}
	return err != nil, err
}

func (m *manifest) read(disk durable.Disk) error {
	return readFile(disk, manifestName, func(file *io.SectionReader) error {
		data, err := io.ReadAll(file)
		if err != nil {
			return err
		}
		sum, text, _ := bytes.Cut(bytes.TrimSuffix(data, []byte("\n")), []byte(" "))
		if string(sum) != fmt.Sprintf("%08x", crc32.Checksum(text, castagnoli)) {
			return &damage{disk.Path(manifestName), "it fails its checksum"}
		} else if err := json.Unmarshal(text, m); err != nil {
			return &damage{disk.Path(manifestName), err.Error()}
		}
		return nil
	})
}

// recover reads the store, cuts off a torn end of its log, and deletes what unfinished work has left.
func (s *store) recover(fresh bool) error {
	names, err := s.disk.List()
	if err != nil {
		return err
	}
	if fresh && !slices.ContainsFunc(names, func(name string) bool { return name != logName(1) && name != manifestDraft }) {
		if err = s.startLog(); err == nil {
			_, err = s.manifest.write(s.disk)
		}
		return err
	}
	end, torn, err := s.load(names)
	if err != nil {
		return err
	}
	s.log = &logFile{first: end.first, size: end.offset, torn: torn}
	if s.log.File, err = s.disk.Open(logName(end.first), false); err != nil {
		s.log = nil
		return err
	}
	// What a process that was killed had written may not be on the disk yet, and is about to be shown.
	if err := errors.Join(s.log.mend(), s.log.Sync()); err != nil {
		return err
	}
	kept := s.segments()
	for _, name := range names {
		if first, ok := numberOf(name, ".log"); ok && !slices.Contains(s.logFiles, first) {
			_ = s.disk.Remove(name) // it is empty
		} else if number, ok := numberOf(name, ".parquet"); ok {
			if s.numbers.Store(max(s.numbers.Load(), number)); !kept[number] {
				_ = s.disk.Remove(name) // it only takes room
			}
		}
	}
	for number := range kept {
		s.numbers.Store(max(s.numbers.Load(), number))
	}
	return nil
}

// load reads the manifest and the log after it. It changes no file.
func (s *store) load(names []string) (end *logReader, torn bool, err error) {
	if !slices.Contains(names, manifestName) {
		return nil, false, &damage{s.disk.Path(manifestName), "it is missing"}
	} else if err := s.read(s.disk); err != nil {
		return nil, false, err
	}
	for _, name := range names {
		// If the start of a file failed, the log went on in the one before, and the file may be left empty.
		if first, ok := numberOf(name, ".log"); ok && (first > s.Position || !s.isEmpty(first)) {
			s.logFiles = append(s.logFiles, first)
		}
	}
	slices.Sort(s.logFiles)
	s.flushed = s.Position
	at := slices.Index(s.logFiles, s.Position+1)
	if at < 0 {
		return nil, false, &damage{s.disk.Path(logName(s.Position + 1)), "it is missing"}
	}
	for i := at; i < len(s.logFiles); i++ {
		first := s.logFiles[i]
		if i > at && first <= s.Position && s.isEmpty(first) {
			s.logFiles = slices.Delete(s.logFiles, i, i+1)
			i--
			continue
		} else if first != s.Position+1 {
			return nil, false, &damage{s.disk.Path(logName(end.first)), "it ends before the next log file begins"}
		}
		end = &logReader{disk: s.disk, first: first, next: first}
		for more := true; more; {
			records, err := end.readOn(1 << 20)
			if torn = errors.Is(err, errTorn); err != nil && !torn {
				return nil, false, err
			}
			for _, r := range records {
				s.apply(r)
			}
			more = len(records) > 0
		}
	}
	return end, torn, nil
}

func (s *store) isEmpty(first int64) (empty bool) {
	_ = readFile(s.disk, logName(first), func(file *io.SectionReader) error { // what cannot be read is not empty
		empty = file.Size() == 0
		return nil
	})
	return empty
}

// segments lists the numbers of all whose files are needed.
func (m *manifest) segments() map[int64]bool {
	numbers := map[int64]bool{}
	for _, t := range m.Tables {
		for _, r := range t.Runs {
			if r.Size > 0 {
				numbers[r.Number] = true
			}
		}
	}
	for _, r := range m.Retired {
		numbers[r.Number] = true
	}
	return numbers
}

// startLog goes on in a new file, unless the present one is empty. The caller holds writing.
func (s *store) startLog() error {
	first := s.Position + 1
	if s.log != nil {
		if err := s.log.mend(); err != nil || s.log.first == first {
			return err
		}
	}
	file, err := s.disk.Open(logName(first), true)
	if err != nil {
		return err
	} else if err := errors.Join(file.Sync(), s.disk.Sync()); err != nil {
		return errors.Join(err, file.Close(), s.disk.Remove(logName(first)))
	}
	if s.log != nil {
		_ = s.log.Close() // it has been synced
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log, s.logFiles = &logFile{File: file, first: first}, append(s.logFiles, first)
	return nil
}
