package flink

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/moteql/moteql/internal/batch"
)

// The times that a job is given. Tests shorten them.
var (
	watchEvery = time.Second
	// startPatience is for the job to get its slots and connect, and lostPatience for a cluster that stops answering.
	startPatience, lostPatience = time.Minute, 30 * time.Second
	// reasonPatience is for the cluster to say why a connection broke.
	reasonPatience = 10 * time.Second
)

// A bridge is one run of a job: its two connections, and the watch on it.
type bridge struct {
	cluster cluster
	id      string
	// life ends when the job is of no more use, and its cause says why.
	life context.Context
	end  context.CancelCauseFunc
	// shut closes the connections. That comes after the job's cancellation, which would otherwise count as a failure.
	open context.Context
	shut context.CancelFunc

	in       net.Conn // the job's input
	finished bool
	working  sync.WaitGroup

	mu       sync.Mutex
	arrivals []arrival
	news     chan struct{}
}

var errClosed = errors.New("the job has been cancelled")

// launch submits a job, and returns once it has connected.
func launch(ctx context.Context, j *job) (_ *bridge, err error) {
	var id [16]byte
	_, _ = rand.Read(id[:]) // it never fails
	b := &bridge{cluster: cluster(j.node.URL), id: hex.EncodeToString(id[:]), news: make(chan struct{}, 1)}
	host, token := cmp.Or(j.node.Bridge, "127.0.0.1"), rand.Text()
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return nil, fmt.Errorf("cannot listen for the job: %w\nhint: the node's bridge must be an address of this machine", err)
	}
	defer func() { _ = listener.Close() }() // it holds no data
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	arguments := []string{"bridge", j.name, host, port, token, base64.StdEncoding.EncodeToString([]byte(j.script)), j.query.Result}
	for _, input := range j.query.inputs {
		words := input.Name
		for _, c := range input.Columns {
			words += " " + c.Name + ":" + c.SQLType()
		}
		arguments = append(arguments, words)
	}
	if err := b.cluster.run(ctx, runRequest{b.id, j.node.Parallelism, arguments}); err != nil {
		return nil, err
	}
	b.life, b.end = context.WithCancelCause(context.Background())
	b.open, b.shut = context.WithCancel(context.Background())
	b.working.Go(b.watch)
	var out net.Conn
	if b.in, out, err = b.accept(ctx, listener, token); err != nil {
		b.close()
		return nil, err
	}
	context.AfterFunc(b.life, func() { _ = b.in.SetDeadline(time.Now()) })
	types := make([]batch.Type, len(j.query.Output.Columns))
	for i, c := range j.query.Output.Columns {
		types[i] = c.Type
	}
	b.working.Go(func() { b.read(bufio.NewReaderSize(out, 1<<16), types) })
	return b, nil
}

// accept waits for the job's source and sink. Whoever does not have the token is turned away, and holds up nobody.
func (b *bridge) accept(ctx context.Context, listener net.Listener, token string) (in, out net.Conn, _ error) {
	roles := map[byte]chan net.Conn{'I': make(chan net.Conn, 1), 'O': make(chan net.Conn, 1)}
	greet := func(conn net.Conn) {
		forget, hello := context.AfterFunc(b.open, func() { _ = conn.Close() }), make([]byte, len(token)+1)
		_ = conn.SetDeadline(time.Now().Add(callTimeout))
		if _, err := io.ReadFull(conn, hello); err == nil && subtle.ConstantTimeCompare(hello[:len(token)], []byte(token)) == 1 && conn.SetDeadline(time.Time{}) == nil {
			select {
			case roles[hello[len(token)]] <- conn:
				return
			default:
			}
		}
		forget()
		_ = conn.Close()
	}
	b.working.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			b.working.Go(func() { greet(conn) })
		}
	})
	defer func() { _ = listener.Close() }()
	for late := time.After(startPatience); in == nil || out == nil; {
		select {
		case in = <-roles['I']:
		case out = <-roles['O']:
		case <-b.life.Done():
			return nil, nil, context.Cause(b.life)
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		case <-late:
			return nil, nil, fmt.Errorf("the job has not started within %s\nhint: each job needs as many free task slots as its parallelism", startPatience)
		}
	}
	return in, out, nil
}

func (b *bridge) watch() {
	for heard := time.Now(); b.pause(watchEvery); {
		fate, err := b.cluster.fate(b.life, b.id)
		if err == nil {
			heard = time.Now()
		}
		if fate != nil || time.Since(heard) > lostPatience {
			b.end(cmp.Or(fate, err))
		}
	}
}

// pause reports whether the job is still of use after a while.
func (b *bridge) pause(d time.Duration) bool {
	select {
	case <-b.life.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// broken gives the watch time to find Flink's reason for a broken connection, and returns the best one.
func (b *bridge) broken(err error) error {
	if b.pause(reasonPatience) {
		_, unreachable := b.cluster.fate(b.life, b.id)
		b.end(cmp.Or(unreachable, fmt.Errorf("the connection to the job broke: %w", err)))
	}
	return context.Cause(b.life)
}

// read never waits for the rows to be taken, since their taker may be waiting for the job to take its own.
func (b *bridge) read(in *bufio.Reader, types []batch.Type) {
	for {
		a, err := readArrival(in, types)
		if errors.Is(err, errDamaged) {
			b.end(err)
		}
		if err != nil {
			_ = b.broken(err) // it is the cause of the life's end
			return
		}
		b.mu.Lock()
		b.arrivals = append(b.arrivals, a)
		b.mu.Unlock()
		select {
		case b.news <- struct{}{}:
		default:
		}
		if a.end {
			return
		}
	}
}

func (b *bridge) write(ctx context.Context, frames []byte) error {
	defer context.AfterFunc(ctx, func() { b.end(ctx.Err()) })()
	if _, err := b.in.Write(frames); err != nil {
		return b.broken(err)
	}
	return nil
}

// take returns what has arrived, and with wait at least something.
func (b *bridge) take(ctx context.Context, wait bool) ([]arrival, error) {
	for {
		b.mu.Lock()
		taken := b.arrivals
		b.arrivals = nil
		b.mu.Unlock()
		if len(taken) > 0 {
			return taken, nil
		} else if !wait || b.life.Err() != nil {
			return nil, context.Cause(b.life)
		}
		select {
		case <-b.news:
		case <-b.life.Done():
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (b *bridge) close() {
	if b.end(errClosed); !b.finished {
		b.cluster.cancel(b.id)
	}
	b.shut()
	b.working.Wait()
}
