package file

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/klauspost/compress/gzip"

	"github.com/moteql/moteql/adapters/internal/csv"
)

const chunkSize = 64 << 10

// mend cuts off what follows the last whole record. The sink never counted that as sent,
// but something else may have written it, so it is kept in a file of its own.
func (c *current) mend(ctx context.Context) error {
	find := c.lastLine
	if c.packed {
		find = c.lastMember
	} else if c.format == "csv" {
		find = c.lastRecord
	}
	end, err := find(ctx)
	if err != nil || end == c.size {
		return err
	}
	torn, err := os.OpenFile(beside(c.Name(), "torn"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, c.identity.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(torn, io.NewSectionReader(c, end, c.size-end))
	if err := errors.Join(err, torn.Sync(), torn.Close()); err != nil {
		return err
	}
	c.size = end
	return errors.Join(c.cut(end), c.Sync())
}

func (c *current) lastLine(ctx context.Context) (int64, error) {
	buffer := make([]byte, chunkSize)
	for end := c.size; end > 0 && ctx.Err() == nil; end -= chunkSize {
		start := max(0, end-chunkSize)
		chunk := buffer[:end-start]
		if _, err := c.ReadAt(chunk, start); err != nil {
			return 0, err
		}
		if i := bytes.LastIndexByte(chunk, '\n'); i >= 0 {
			return start + int64(i) + 1, nil
		}
	}
	return 0, ctx.Err()
}

// lastRecord reads from the start, since only that tells whether a line break is within quotes.
func (c *current) lastRecord(ctx context.Context) (end int64, err error) {
	delimiter, _ := csv.Delimiter(c.delimiter)
	buffer := make([]byte, chunkSize)
	quoted, mayOpen := false, true
	for start := int64(0); start < c.size && ctx.Err() == nil; start += chunkSize {
		chunk := buffer[:min(chunkSize, c.size-start)]
		if _, err := c.ReadAt(chunk, start); err != nil {
			return 0, err
		}
		for i, b := range chunk {
			switch {
			case b == '"' && (quoted || mayOpen):
				quoted, mayOpen = !quoted, true
			case quoted:
			case b == '\n':
				end, mayOpen = start+int64(i)+1, true
			default:
				// The file may be from before a change of delimiter.
				mayOpen = b == delimiter || b == ',' || b == ';' || b == '\t' || b == '|'
			}
		}
	}
	return end, ctx.Err()
}

func (c *current) lastMember(ctx context.Context) (end int64, err error) {
	section := io.NewSectionReader(c, 0, c.size)
	// With a reader of single bytes, gzip reads nothing past a member's end.
	buffered := bufio.NewReaderSize(section, chunkSize)
	var member gzip.Reader
	text := lastByte('\n')
	for ctx.Err() == nil {
		if err = member.Reset(buffered); err == nil {
			member.Multistream(false)
			_, err = io.Copy(&text, &member)
		}
		if _, unread := errors.AsType[*fs.PathError](err); unread {
			return 0, err
		} else if err != nil {
			return end, nil
		}
		at, _ := section.Seek(0, io.SeekCurrent)
		end, c.ragged = at-int64(buffered.Buffered()), text != '\n'
	}
	return 0, ctx.Err()
}

type lastByte byte

func (l *lastByte) Write(p []byte) (int, error) {
	if len(p) > 0 {
		*l = lastByte(p[len(p)-1])
	}
	return len(p), nil
}
