package input

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"
)

// ErrIdle says that a live stream had nothing more by its deadline.
var ErrIdle = errors.New("nothing more has arrived")

// pipe is a live file. It outlasts its readers, since a read that blocks cannot
// be taken back and bytes that were peeked at cannot be put back.
type pipe struct {
	path    string
	file    *os.File     // nil until a named pipe has a writer
	waiting chan arrival // of the read under way, if there is one
	buffer  []byte
	held    []byte // arrived, and not yet scanned
	err     error  // what follows held
	busy    bool
	scanned bool
}

type arrival struct {
	file *os.File
	n    int
	err  error
}

var pipes = struct {
	sync.Mutex
	byPath     map[string]*pipe
	stdinTaken bool
}{byPath: map[string]*pipe{}}

// TakeStdin keeps sources from reading standard input.
func TakeStdin() {
	pipes.Lock()
	defer pipes.Unlock()
	pipes.stdinTaken = true
}

type pipeReader struct {
	*pipe
	ctx      context.Context
	peek     bool
	offset   int // in held
	deadline time.Time
}

func openPipe(ctx context.Context, f File, peek bool) (*pipeReader, error) {
	pipes.Lock()
	defer pipes.Unlock()
	if f.Path == Stdin && pipes.stdinTaken {
		return nil, errors.New("standard input holds the statements, so it cannot also be read as '-'\nhint: give the statements with -c or run")
	}
	p := pipes.byPath[f.Path]
	if p == nil || f.Path == Stdin && p.file != os.Stdin {
		p = &pipe{path: f.Path, buffer: make([]byte, 256<<10)}
		if f.Path == Stdin {
			p.file = os.Stdin
		}
		pipes.byPath[f.Path] = p
	}
	if p.busy || p.scanned {
		return nil, fmt.Errorf("%s can be read only once, and this would be the second time\nhint: save it to a file and read that", f.Name())
	}
	p.busy = true
	return &pipeReader{pipe: p, ctx: ctx, peek: peek}, nil
}

func (r *pipeReader) Read(dst []byte) (int, error) {
	for r.offset == len(r.held) {
		if r.err != nil {
			return 0, r.err
		}
		if !r.peek {
			r.held, r.offset = r.held[:0], 0
		}
		if err := r.await(); err != nil {
			return 0, err
		}
	}
	n := copy(dst, r.held[r.offset:])
	r.offset += n
	if !r.peek && !r.scanned {
		pipes.Lock()
		r.scanned = true
		pipes.Unlock()
	}
	return n, nil
}

func (r *pipeReader) await() error {
	if r.waiting == nil {
		r.waiting = make(chan arrival, 1)
		go receive(r.path, r.file, r.buffer, r.waiting)
	}
	var idle <-chan time.Time
	if !r.deadline.IsZero() {
		idle = time.After(time.Until(r.deadline))
	}
	select {
	case a := <-r.waiting:
		if r.file == nil {
			r.file = a.file
		}
		r.waiting, r.err, r.held = nil, a.err, append(r.held, r.buffer[:a.n]...)
		return nil
	case <-idle:
		return ErrIdle
	case <-r.ctx.Done():
		return r.ctx.Err()
	}
}

func receive(path string, file *os.File, buffer []byte, done chan<- arrival) {
	a := arrival{file: file}
	if file == nil {
		a.file, a.err = os.Open(path)
	}
	if a.err == nil {
		a.n, a.err = a.file.Read(buffer)
	}
	done <- a
}

// Close forgets a named pipe that has been scanned, so that another writer can feed the next scan.
func (r *pipeReader) Close() error {
	pipes.Lock()
	defer pipes.Unlock()
	r.busy = false
	if r.path == Stdin || !r.scanned && (r.err == nil || len(r.held) > 0) {
		return nil
	}
	delete(pipes.byPath, r.path)
	if r.file == nil {
		return nil
	}
	return r.file.Close()
}
