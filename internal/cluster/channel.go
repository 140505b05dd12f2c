package cluster

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/engine"
)

// Rows have subjects of their own, apart from commands.
func streamOf(key string) string            { return "moteql-" + key }
func subjectOf(key string, step int) string { return fmt.Sprintf("moteql.rows.%s.%d", key, step) }

// chunk returns the most bytes to put in one message.
func (b *bus) chunk() int { return int(min(max(b.conn.MaxPayload(), 8<<10)-1024, 512<<10)) }

// publish returns once JetStream has the frame, and how many bytes that was. A step has only one on its way, so they stand in order.
func (b *bus) publish(ctx context.Context, subject string, f frame) (size int, err error) {
	var data []byte
	if f.Rows > 0 {
		if data, err = encodeRows(f.rows); err != nil {
			return 0, err
		}
	}
	chunk := b.chunk()
	for f.ID, f.Parts = rand.Uint64(), uint32(max(1, (len(data)+chunk-1)/chunk)); f.Part < f.Parts && err == nil; f.Part++ {
		part := data[int(f.Part)*chunk : min(len(data), int(f.Part+1)*chunk)]
		message, _ := binary.Append(make([]byte, 0, headBytes+len(part)), binary.LittleEndian, f.head) // it has a fixed size
		message = append(message, part...)
		err = b.persist(ctx, b.allowance(len(message)), func(ctx context.Context) error {
			_, err := b.js.Publish(ctx, subject, message)
			return err
		})
	}
	return len(data), err
}

// publishFailure ends a step's frames, so that its readers take all of its rows before they fail too.
func (b *bus) publishFailure(ctx context.Context, subject string, rows int64, reason string) error {
	message, _ := binary.Append(nil, binary.LittleEndian, head{First: rows, Failed: true}) // it has a fixed size
	message = append(message, reason[:min(len(reason), b.chunk())]...)
	return b.persist(ctx, patience, func(ctx context.Context) error {
		_, err := b.js.Publish(ctx, subject, message)
		return err
	})
}

// A relayed failure is that of an earlier step, and names its node.
type relayed struct{ *engine.Failure }

func (r relayed) Unwrap() error { return r.Failure }

// A receiver reads a step's frames from JetStream.
type receiver struct {
	bus  *bus
	key  string
	step int
	of   *algebra.Node
	// next is the sequence of the next message, and partial has the frames of which some parts have come.
	next    uint64
	partial []*assembly
}

type assembly struct {
	head
	begins uint64 // its first message
	data   []byte
}

// An arrival is a frame, with the sequence to go on from after it, and whether more are known to be waiting.
type arrival struct {
	frame
	resume uint64
	more   bool
}

// receive gives use each frame, repeats too, until that fails or the context ends. The rows are good until it returns.
func (r *receiver) receive(ctx context.Context, use func(arrival) error) error {
	rows := batch.New(r.of.Schema.Types())
	return r.bus.persist(ctx, time.Duration(batch.EndOfTime), func(era context.Context) error {
		asking, cancel := context.WithTimeout(era, patience)
		defer cancel()
		// It is made anew after any trouble, from the next message, which is all that an ordered consumer would do.
		consumer, err := r.bus.js.CreateConsumer(asking, streamOf(r.key), jetstream.ConsumerConfig{
			FilterSubject: subjectOf(r.key, r.step), DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: max(r.next, 1),
			AckPolicy: jetstream.AckNonePolicy, InactiveThreshold: time.Minute, MemoryStorage: true, Replicas: 1,
		})
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			if _, _, err := r.bus.record(asking, r.key); errors.Is(err, errGone) {
				return err
			}
		}
		if err != nil {
			return err
		}
		messages, err := consumer.Messages(jetstream.PullMaxBytes(8<<20), jetstream.PullExpiry(4*heartbeat), jetstream.PullHeartbeat(heartbeat))
		if err != nil {
			return err
		}
		defer messages.Stop()
		for count := uint64(1); ; count++ {
			message, err := messages.Next(jetstream.NextContext(era))
			if err != nil {
				return err
			}
			meta, err := message.Metadata()
			if err != nil || meta.Sequence.Consumer != count {
				return errors.Join(err, errors.New("a message was missed"))
			}
			r.next = meta.Sequence.Stream + 1
			if err := r.take(message.Data(), rows, meta.NumPending > 0, use); err != nil {
				return final{err}
			}
		}
	})
}

func (r *receiver) take(message []byte, rows *batch.Batch, more bool, use func(arrival) error) error {
	var h head
	if _, err := binary.Decode(message, binary.LittleEndian, &h); err != nil {
		return damaged(err)
	}
	data := message[headBytes:]
	if h.Failed {
		return relayed{&engine.Failure{Message: string(data)}}
	} else if h.Parts > 1 {
		i := slices.IndexFunc(r.partial, func(a *assembly) bool { return a.ID == h.ID })
		if i < 0 && h.Part == 0 {
			i, r.partial = len(r.partial), append(r.partial, &assembly{head: h, begins: r.next - 1})
		} else if i < 0 || r.partial[i].Part != h.Part {
			return nil // it was sent twice, or its frame began before the rows that are wanted
		}
		a := r.partial[i]
		if a.data, a.Part = append(a.data, data...), a.Part+1; a.Part < a.Parts {
			return nil
		}
		data = a.data
	}
	if rows.Reset(); h.Rows > 0 {
		if err := decodeRows(data, r.of.Timed, rows); err != nil || int64(rows.N) != h.Rows {
			return damaged(err)
		}
	}
	// A frame that its sender did not live to finish is let go once another has brought its rows.
	r.partial = slices.DeleteFunc(r.partial, func(a *assembly) bool { return a.First+a.Rows <= h.First+h.Rows })
	a := arrival{frame{h, rows}, r.next, more}
	if len(r.partial) > 0 {
		a.resume = r.partial[0].begins
	}
	return use(a)
}

func damaged(cause error) error {
	return &engine.Failure{Message: fmt.Sprintf("a message between its nodes cannot be read: %v", cause)}
}

// A gate lets each of a step's rows through once.
type gate struct {
	engine.Offset
}

// pass returns those of some rows, which may be nil, that have not come before, or nil.
func (g *gate) pass(first int64, rows *batch.Batch) (*batch.Batch, error) {
	if first > g.Rows {
		return nil, &engine.Failure{Message: fmt.Sprintf("%d rows are missing between two of its nodes; NATS has lost data", first-g.Rows)}
	} else if rows == nil || first+int64(rows.N) <= g.Rows {
		return nil, nil
	}
	seen := int(g.Rows - first)
	if g.Rows = first + int64(rows.N); seen == 0 {
		return rows, nil
	}
	fresh := batch.New(rows.Types())
	fresh.AppendRange(rows, seen, rows.N)
	return fresh, nil
}
