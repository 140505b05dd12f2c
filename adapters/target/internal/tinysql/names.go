package tinysql

import (
	"cmp"
	"strings"

	"github.com/moteql/moteql/adapters/target/internal/foreign"
	"github.com/moteql/moteql/internal/batch"
)

const (
	nodeID = "nodeid"
	// epoch stands for the event time. It is no attribute: every result comes with its epoch's number.
	epoch = "the epoch's time"
)

// keywords are those of TinyDB's lexer. It has no quotes, so a name that is one, or is no word, cannot be written.
var keywords = foreign.Reserved(`select from where and or as query epoch sample duration period once for buffer size into
	sum avg average min minimum min3 max maximum cnt count expavg winavg winmin winmax winsum wincnt winrand noop delta adpdelta trend`)

func (s *script) name(name, option string) string {
	if !foreign.IsWord(name) || keywords[strings.ToLower(name)] {
		s.Refuse("a way to write the name " + foreign.Quote(name) + " (give another in the stream's " + option + ")")
	}
	return name
}

func (s *script) table(in *foreign.Input) string {
	return s.name(cmp.Or(in.Scan.Source.Options.Get("external_name"), "SENSORS"), "external_name")
}

// attributes returns that of each column of a stream that starts here.
func (s *script) attributes(in *foreign.Input) []string {
	if !in.Rows.Timed {
		s.Refuse("tables")
	}
	source, names := in.Scan.Source, in.Columns()
	for i, f := range in.Rows.Schema {
		switch {
		case i == 0:
			names[i] = epoch
		case strings.EqualFold(f.Name, source.Options.Get("node_column")):
			names[i] = s.name(cmp.Or(source.External(f.Name), nodeID), "external_columns")
		case f.Type != batch.Int && f.Type != batch.Double:
			s.Refuse("attributes of the type " + f.Type.String() + ", as " + f.Name + " is,")
		default:
			s.name(names[i], "external_columns")
		}
	}
	return names
}
