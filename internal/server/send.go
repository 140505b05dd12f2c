package server

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/codec"
	"github.com/moteql/moteql/internal/engine"
)

const (
	affectedHeader = "Moteql-Rows-Affected"
	warningHeader  = "Moteql-Warning"
	noteHeader     = "Moteql-Note"
	// maxRemarks is the bytes of warnings, and of notes, in the header or the trailer. Go's client takes 4 KiB of trailer.
	maxRemarks = 1800
	// headerDelay is how long the status waits for a first row, or an error in its place.
	headerDelay = 50 * time.Millisecond
)

// A sender writes a result in one of the public formats.
type sender struct {
	w       http.ResponseWriter
	result  *engine.Result
	format  *format
	earlier outcome

	mu     sync.Mutex // orders the timer that sends the header
	rows   codec.Writer
	begun  bool
	closed bool
	err    error // in beginning
}

// send closes the result. Once it has begun to answer, a failure aborts the handler.
func send(ctx context.Context, w http.ResponseWriter, result *engine.Result, f *format, earlier outcome) error {
	s := &sender{w: w, result: result, format: f, earlier: earlier}
	defer time.AfterFunc(headerDelay, func() { _ = s.write(nil) }).Stop() // the next write fails too
	defer s.close()
	err := consume(ctx, result, s.write)
	s.close()
	switch {
	case !s.begun && err != nil:
		return err
	case !s.begun:
		s.earlier.add(result)
		s.begin()
	default:
		remark(w.Header(), http.TrailerPrefix, result.Warnings(), result.Notes())
	}
	if err = cmp.Or(err, s.err); err == nil {
		err = s.rows.Close()
	}
	if err != nil {
		f.spoil(w, err)
		_ = flush(w)
		panic(http.ErrAbortHandler) // the only way to leave out the end of the body
	}
	return nil
}

func (s *sender) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
}

func (s *sender) begin() {
	header := s.w.Header()
	header.Set("Content-Type", s.format.types[0])
	header.Set("X-Accel-Buffering", "no") // or nginx holds rows back
	header.Set(affectedHeader, strconv.FormatInt(s.earlier.RowsAffected, 10))
	remark(header, "", s.earlier.Warnings, s.earlier.Notes)
	s.begun = true
	s.rows, s.err = s.format.open(s.w, s.result.Schema, s.result.Zone)
}

// write sends the header if it has not gone, and b unless it is nil.
func (s *sender) write(b *batch.Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	} else if !s.begun {
		s.begin()
	}
	err := s.err
	if err == nil && b != nil {
		err = s.rows.Write(b)
	}
	return cmp.Or(err, flush(s.w))
}

func remark(header http.Header, prefix string, warnings, notes []string) {
	for name, texts := range map[string][]string{warningHeader: warnings, noteHeader: notes} {
		room := maxRemarks
		for i, text := range texts {
			if room <= 0 {
				header[prefix+name] = append(header[prefix+name], "and "+strconv.Itoa(len(texts)-i)+" more")
				break
			}
			quoted := strconv.QuoteToASCII(text)
			line := quoted[1:min(len(quoted)-1, room+1)]
			header[prefix+name] = append(header[prefix+name], line)
			room -= len(name) + len(": \r\n") + len(line)
		}
	}
}
