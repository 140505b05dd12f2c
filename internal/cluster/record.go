package cluster

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/engine"
)

// A design is all of a job that never changes. It is the object of the job's key.
type design struct {
	engine.Job
	Steps []stepDesign
}

type stepDesign struct {
	Plan   []byte
	Source bool
	Inputs []int
	Label  string
	// Modules has the hashes of its transformers, which are the names of their objects.
	Modules []string
}

// A record is where a job stands. It changes only by compare-and-set, so a node that has lost its steps can save no checkpoint for them.
type record struct {
	Sites []string // each step's node, in lower case
	// Epochs rise for a node whenever its steps change.
	Epochs  map[string]int
	Saved   []checkpoint
	Started bool
	// Next, unless nil, is to be Sites. Each node whose steps it changes saves them, stops, and then is among Stopped.
	Next    []string `json:",omitempty"`
	Stopped []string `json:",omitempty"`

	Failure  string   `json:",omitempty"`
	Warnings []string `json:",omitempty"`
}

// A checkpoint is a step's. All of the rows that it had given were then in JetStream, or in the checkpoints of its readers.
type checkpoint struct {
	// Object has its state, if that object has this Stamp. It is "" before the first.
	Object, Stamp string
	Inputs        []engine.Offset
	Rows, Mark    int64
	// Position is in the log of a source's node.
	Position int64
}

func stepsOn(sites []string, node string) (steps []int) {
	for i, site := range sites {
		if site == node {
			steps = append(steps, i)
		}
	}
	return steps
}

// changes reports whether Next gives a node other steps.
func (r *record) changes(node string) bool {
	return r.Next != nil && !slices.Equal(stepsOn(r.Sites, node), stepsOn(r.Next, node))
}

func distinct(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// tied reports whether a step needs the rows of a source on its own node, and so would be of no use elsewhere while that is down.
func (d *design) tied(step int, sites []string) bool {
	needs := make([]bool, step+1)
	for i, s := range d.Steps[:step+1] {
		needs[i] = s.Source && sites[i] == sites[step] || slices.ContainsFunc(s.Inputs, func(input int) bool { return needs[input] })
	}
	return needs[step]
}

func (d *design) plan(step int) (*algebra.Node, error) { return algebra.Unmarshal(d.Steps[step].Plan) }

var (
	errGone      = &engine.Failure{Message: "the cluster no longer has its job"}
	errUnchanged = errors.New("there is nothing to change")
)

func (b *bus) record(ctx context.Context, key string) (r *record, revision uint64, err error) {
	entry, err := b.jobs.Get(ctx, key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return nil, 0, final{errGone}
	} else if err != nil {
		return nil, 0, err
	}
	return r, entry.Revision(), json.Unmarshal(entry.Value(), &r)
}

// change may call edit several times, also after one of them has taken effect. An error of edit's is final.
func (b *bus) change(ctx context.Context, key string, edit func(*record) error) (r *record, err error) {
	err = b.persist(ctx, patience, func(ctx context.Context) error {
		var revision uint64
		if r, revision, err = b.record(ctx, key); err != nil {
			return err
		} else if err := edit(r); errors.Is(err, errUnchanged) {
			return nil
		} else if err != nil {
			return final{err}
		}
		data, _ := json.Marshal(r) // its type cannot fail
		_, err = b.jobs.Update(ctx, key, data, revision)
		return err
	})
	return r, err
}

// transfer is how long an object may take.
const transfer = 5 * time.Minute

func put[T any](ctx context.Context, b *bus, name string, value T) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return err
	}
	meta := jetstream.ObjectMeta{Name: name, Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(b.chunk())}}
	return b.persist(ctx, b.allowance(data.Len()), func(ctx context.Context) error {
		_, err := b.objects.Put(ctx, meta, bytes.NewReader(data.Bytes()))
		return err
	})
}

// allowance returns how long so many bytes may take on a slow link.
func (*bus) allowance(size int) time.Duration {
	return min(patience+time.Duration(size)*time.Second/(16<<10), transfer)
}

// get tries once.
func get[T any](ctx context.Context, b *bus, name string) (value T, err error) {
	ctx, end := b.inEra(ctx)
	defer end()
	asking, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	info, err := b.objects.GetInfo(asking, name)
	if err != nil {
		return value, fmt.Errorf("cannot fetch %s: %w", name, err)
	}
	ctx, cancel = context.WithTimeout(ctx, b.allowance(int(info.Size)))
	defer cancel()
	data, err := b.objects.GetBytes(ctx, name)
	if err != nil {
		return value, fmt.Errorf("cannot fetch %s: %w", name, err)
	}
	return value, gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
}
