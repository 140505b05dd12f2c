package lines

import (
	"bytes"
	"io"

	"github.com/moteql/moteql/adapters/internal/input"
	"github.com/moteql/moteql/adapters/internal/scan"
	"github.com/moteql/moteql/internal/algebra"
)

// Framer finds the records of messages, so that those of many can be split as one chunk.
type Framer interface {
	// Restart forgets any header: the next text does not go on from the last.
	Restart()
	// Frame takes the text of one message, which ends with a line break, and which it may overwrite.
	Frame(text []byte, out Records)
}

// Records hears what a Framer finds.
type Records interface {
	// Add copies some whole records, which s can split.
	Add(s Splitter, records []byte)
	// Reject reports some text as one bad row.
	Reject(text []byte, cause, hint string)
}

// AddWhole adds the records of text. Where one is never closed, only its first line is lost.
func AddWhole(out Records, s Splitter, cut Cutter, text []byte) {
	for len(text) > 0 {
		n := cut(text)
		if out.Add(s, text[:n]); n == len(text) {
			return
		}
		var line []byte
		line, text, _ = bytes.Cut(text[n:], []byte{'\n'})
		out.Reject(line, "has a quote that is never closed", "")
	}
}

// SkipLines passes over up to *left lines, and counts them off.
func SkipLines(text []byte, left *int) []byte {
	for ; *left > 0 && len(text) > 0; *left-- {
		_, text, _ = bytes.Cut(text, []byte{'\n'})
	}
	return text
}

type plainFramer struct {
	format   Format
	plan     *scan.Plan
	cut      Cutter
	splitter Splitter
}

// NewFramer serves any format that has no header. The first message that the format accepts gives the layout of all.
func NewFramer(format Format, plan *scan.Plan) Framer {
	return &plainFramer{format: format, plan: plan}
}

func (*plainFramer) Restart() {}

func (f *plainFramer) Frame(text []byte, out Records) {
	if f.splitter == nil {
		if err := f.layOut(text); err != nil {
			out.Reject(text, "cannot be read: "+err.Error(), "")
			return
		}
	}
	AddWhole(out, f.splitter, f.cut, text)
}

func (f *plainFramer) layOut(text []byte) error {
	t := &Text{File: input.File{Path: "the message"}, Line: 1, Found: algebra.Options{}, unread: text, err: io.EOF}
	layout, err := f.format(t, f.plan.Source, f.plan.Rules)
	if err != nil {
		return err
	}
	newSplitter, err := layout.Bind(f.plan)
	if err == nil {
		f.cut, f.splitter = layout.Cut, newSplitter()
	}
	return err
}
