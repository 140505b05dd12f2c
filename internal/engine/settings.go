package engine

import (
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/meta"
	"github.com/moteql/moteql/internal/suggest"
)

type settings struct {
	limits
	zone               string
	location           *time.Location
	memoryLimit        int64
	threads, batchRows int
	fastPaths, restore bool
	networkSettings
}

func defaultSettings() settings {
	return settings{
		zone: "UTC", location: time.UTC, memoryLimit: 1 << 30,
		threads: runtime.GOMAXPROCS(0), batchRows: batch.DefaultRows, fastPaths: true, networkSettings: defaultNetworkSettings(),
	}
}

// A setting is what SET can change.
type setting struct {
	name, doc string
	get       func(*settings) string
	set       func(s *settings, value string) error
}

var settingTable = append([]setting{
	{"timezone", "The zone of output, of timestamps written without one, and of calendar windows.",
		func(s *settings) string { return s.zone },
		func(s *settings, value string) error {
			location, err := literal.Zone(value)
			if err == nil {
				s.zone, s.location = location.String(), location
			}
			return err
		}},
	{"memory_limit", "How much one query's operators may hold. Past it, sorts spill to disk and other state fails the query.",
		func(s *settings) string { return humanize.IBytes(uint64(s.memoryLimit)) },
		func(s *settings, value string) error {
			size, err := literal.ParseSize(value)
			if err != nil || size < 1<<10 {
				return errors.New("memory_limit must be a size of 1KiB or more\nhint: as in '512MiB' or '4GB'")
			}
			s.memoryLimit = size
			return nil
		}},
	{"threads", "How many cores a query uses: to decode, to sort, for its branches, and for the keys of a costly window. It changes no answer.",
		func(s *settings) string { return strconv.Itoa(s.threads) },
		func(s *settings, value string) error { return setCount(&s.threads, "threads", value, 1, 1024) }},
	{"batch_size", "The most rows that a source gives at a time. It changes no answer.",
		func(s *settings) string { return strconv.Itoa(s.batchRows) },
		func(s *settings, value string) error { return setCount(&s.batchRows, "batch_size", value, 1, 1<<16) }},
	{"fast_paths", "Whether the planner may swap general operators for faster ones. It changes no answer.",
		func(s *settings) string { return strconv.FormatBool(s.fastPaths) },
		func(s *settings, value string) error {
			on, ok := literal.ParseBool([]byte(value))
			if !ok {
				return errors.New("fast_paths must be true or false")
			}
			s.fastPaths = on
			return nil
		}},
}, networkSettingTable...)

func setCount(field *int, name, value string, least, most int) error {
	n, err := strconv.Atoi(value)
	if err != nil || n < least || n > most {
		return fmt.Errorf("%s must be a whole number from %d to %d", name, least, most)
	}
	*field = n
	return nil
}

func (s *Session) set(c meta.Bound) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var names []string
	for _, known := range settingTable {
		if names = append(names, known.name); known.name != c.Name {
			continue
		}
		if err := known.set(&s.settings, c.Options.Get(c.Name)); err != nil {
			return c.Locate(&algebra.OptionError{Name: c.Name, Message: err.Error()})
		}
		return nil
	}
	return c.Locate(&algebra.OptionError{Name: c.Name, InName: true, Message: "unknown setting " + c.Name, Hint: suggest.Hint(c.Name, names)})
}
