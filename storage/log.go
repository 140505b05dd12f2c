package storage

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/moteql/moteql/internal/durable"
)

// A log file is frames, each written and synced at once. A frame is its length, a checksum
// of that, a checksum of its records, and the records. Only the last one can be torn.
const frameHead = 12

func logName(first int64) string { return fmt.Sprintf("%012d.log", first) }

func numberOf(name, extension string) (int64, bool) {
	digits, ok := strings.CutSuffix(name, extension)
	n, err := strconv.ParseInt(digits, 10, 64)
	return n, ok && err == nil
}

// headSum depends on where the frame stands, so that no copy of one in a user's BLOB is taken for a frame.
func headSum(length []byte, first, offset int64) uint32 {
	return crc32.Checksum(length, castagnoli) ^ uint32(first*0x9E3779B1+offset+1)
}

// A logFile is the one that is being written.
type logFile struct {
	durable.File
	first, size int64
	// torn says that a write has failed, and that what it left is not yet cut off.
	torn bool
}

// append writes a frame, whose first frameHead bytes it fills in.
func (l *logFile) append(frame []byte) error {
	if err := l.mend(); err != nil {
		return err
	}
	binary.LittleEndian.PutUint32(frame, uint32(len(frame)-frameHead))
	binary.LittleEndian.PutUint32(frame[4:], headSum(frame[:4], l.first, l.size))
	binary.LittleEndian.PutUint32(frame[8:], crc32.Checksum(frame[frameHead:], castagnoli))
	_, err := l.WriteAt(frame, l.size)
	if err == nil {
		err = l.Sync()
	}
	if l.torn = err != nil; l.torn {
		_ = l.mend() // or else the next write does
		return err
	}
	l.size += int64(len(frame))
	return nil
}

func (l *logFile) mend() error {
	if !l.torn {
		return nil
	}
	err := l.Truncate(l.size)
	if err == nil {
		err = l.Sync()
	}
	l.torn = err != nil
	return err
}

var errBadFrame = errors.New("bad frame")

// readFrame returns the records of the frame at an offset, io.EOF at the end of the file, or errBadFrame.
func readFrame(file *io.SectionReader, first, offset int64) ([]byte, error) {
	var head [frameHead]byte
	if offset == file.Size() {
		return nil, io.EOF
	} else if offset+frameHead > file.Size() {
		return nil, errBadFrame
	} else if _, err := file.ReadAt(head[:], offset); err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(head[:]))
	if !isHead(head[:], first, offset) || offset+frameHead+length > file.Size() {
		return nil, errBadFrame
	}
	records := make([]byte, length)
	if _, err := file.ReadAt(records, offset+frameHead); err != nil {
		return nil, err
	} else if crc32.Checksum(records, castagnoli) != binary.LittleEndian.Uint32(head[8:]) {
		return nil, errBadFrame
	}
	return records, nil
}

func isHead(head []byte, first, offset int64) bool {
	return binary.LittleEndian.Uint32(head) > 0 && headSum(head[:4], first, offset) == binary.LittleEndian.Uint32(head[4:])
}

// frameFollows reports whether a whole frame stands anywhere after an offset. If so, what is at the offset had been synced.
func frameFollows(file *io.SectionReader, first, offset int64) bool {
	rest := bufio.NewReader(io.NewSectionReader(file, offset+1, file.Size()))
	for at := offset + 1; ; at++ {
		head, err := rest.Peek(frameHead)
		if err != nil {
			return false
		} else if isHead(head, first, at) {
			if _, err := readFrame(file, first, at); err == nil {
				return true
			}
		}
		_, _ = rest.Discard(1) // it has been peeked at
	}
}

// A logReader goes through the records of the log's files.
type logReader struct {
	disk          durable.Disk
	first, offset int64 // the file, and the next frame in it
	next          int64 // the position of that frame's first record
}

// errTorn is the end of the log, where the last write did not finish.
var errTorn = errors.New("the log is torn")

// readOn returns the records of about so many bytes of frames, and none at the end of its file.
func (r *logReader) readOn(bytes int64) (records []*record, err error) {
	name := logName(r.first)
	damage := func(cause string) error {
		return &damage{r.disk.Path(name), fmt.Sprintf("%s at byte %d", cause, r.offset)}
	}
	err = readFile(r.disk, name, func(file *io.SectionReader) error {
		for end := r.offset + bytes; r.offset < end; {
			frame, err := readFrame(file, r.first, r.offset)
			switch {
			case errors.Is(err, io.EOF), errors.Is(err, errBadFrame) && len(records) > 0:
				return nil
			case errors.Is(err, errBadFrame) && frameFollows(file, r.first, r.offset):
				return damage("a write that was acknowledged fails its checksum")
			case errors.Is(err, errBadFrame):
				return errTorn
			case err != nil:
				return err
			}
			some, err := decodeRecords(frame, r.next)
			if err != nil {
				return damage(err.Error())
			}
			records, r.next, r.offset = append(records, some...), r.next+int64(len(some)), r.offset+frameHead+int64(len(frame))
		}
		return nil
	})
	return records, err
}

// fileOf returns the first position of the log file that has a position, given those of all files.
func fileOf(files []int64, position int64) (first int64, ok bool) {
	i, found := slices.BinarySearch(files, position)
	if !found {
		i--
	}
	if i < 0 {
		return 0, false
	}
	return files[i], true
}
