package cluster

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/moteql/moteql/internal/engine"
)

// A bundle is the object with the states of a task's steps.
type bundle struct {
	Stamp  string
	States map[int][]byte
}

const (
	// markEvery is how often a watermark is sent where there are no rows.
	markEvery = 50 * time.Millisecond
	// A task is saved so often while it has rows, or sooner after so many, or seldom while only time passes.
	saveEvery, saveIdle = 2 * time.Second, time.Minute
	saveRows            = 1 << 18
	// Saving takes no more than one part in so many of the time.
	saveShare = 10
)

// attend does all that goes by the clock, until the task is to stop.
func (t *task) attend() error {
	ticker := time.NewTicker(markEvery)
	defer ticker.Stop()
	saved, cost, meter := time.Now(), time.Duration(0), newMeter()
	for {
		select {
		case <-t.ctx.Done():
			return t.ctx.Err()
		case <-t.handOver:
			return t.checkpoint(true)
		case <-ticker.C:
		}
		due, since := false, time.Since(saved)
		if err := t.inTurn(func() error {
			meter.read(t)
			due = t.design.Live && since > saveShare*cost && (t.taken > 0 && since > saveEvery || t.taken > saveRows || t.moved && since > saveIdle)
			return t.flush(true)
		}); errors.Is(err, errHalted) { // the input that failed is about to say why
			<-t.ctx.Done()
		} else if err != nil {
			return err
		}
		if due {
			began := time.Now()
			if err := t.checkpoint(false); err != nil {
				return err
			}
			saved, cost = time.Now(), min(time.Since(began), 5*time.Second)
		}
	}
}

// checkpoint holds the steps up only while it copies their states, unless it is the last.
func (t *task) checkpoint(last bool) error {
	own, saved, logged := bundle{rand.Text(), map[int][]byte{}}, map[int]checkpoint{}, []int64{}
	err := t.inTurn(func() error {
		err := t.flush(true)
		for i := 0; i < len(t.steps) && err == nil && t.design.Live; i++ {
			s := t.steps[i]
			c := checkpoint{Stamp: own.Stamp, Rows: s.rows, Mark: s.mark}
			for _, g := range s.gates {
				c.Inputs = append(c.Inputs, g.Offset)
			}
			if s.tap != nil {
				c.Position, logged = s.tap.Position, append(logged, s.tap.Position)
			}
			own.States[s.index], err = s.save()
			saved[s.index], s.state = c, int64(len(own.States[s.index]))
		}
		if t.taken, t.moved = 0, false; err == nil && last {
			return errSaved
		}
		return err
	})
	if errors.Is(err, errHalted) {
		<-t.ctx.Done()
	}
	if err != nil && !errors.Is(err, errSaved) || !t.design.Live {
		return err
	} else if err := t.store(own, saved, last); err != nil || len(logged) == 0 {
		return err
	}
	_ = t.engine.Keep(t.key, slices.Min(logged)) // or else the log is kept until the next one
	return nil
}

var errSaved = errors.New("the steps have been saved for the last time")

func (t *task) store(own bundle, saved map[int]checkpoint, last bool) error {
	// It takes turns between two names, so that the object which the record names is never the one being written.
	t.object++
	name := fmt.Sprintf("%s.%s.%d", t.key, t.stamp, t.object%2)
	if err := put(t.ctx, t.bus, name, own); err != nil {
		return err
	}
	var before []string
	r, err := t.bus.change(t.ctx, t.key, func(r *record) error {
		for i, c := range saved {
			c.Object, before = name, append(before, r.Saved[i].Object)
			r.Saved[i] = c
		}
		if last && r.Next != nil {
			r.Stopped = distinct(r.Stopped, []string{t.name})
		}
		return t.fence(r)
	})
	if errors.Is(err, errFenced) || errors.Is(err, errGone) {
		t.bus.discard(name)
	}
	for _, old := range distinct(before) {
		if err == nil && old != "" && !strings.HasPrefix(old, t.key+"."+t.stamp) && !slices.ContainsFunc(r.Saved, func(c checkpoint) bool { return c.Object == old }) {
			t.bus.discard(old[:len(old)-1]+"0", old[:len(old)-1]+"1")
		}
	}
	return err
}

// discard deletes objects if it can. Any that it cannot go with their job.
func (b *bus) discard(names ...string) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for _, name := range names {
		if err := b.objects.Delete(ctx, name); err != nil && !errors.Is(err, jetstream.ErrObjectNotFound) {
			return
		}
		// The store would keep a marker of the deletion for good, under this subject.
		stream, err := b.js.Stream(ctx, "OBJ_"+objectBucket)
		if err != nil || stream.Purge(ctx, jetstream.WithPurgeSubject("$O."+objectBucket+".M."+base64.URLEncoding.EncodeToString([]byte(name)))) != nil {
			return
		}
	}
}

// fetchStates returns those of the task's steps that have been saved.
func (t *task) fetchStates(r *record) (map[int][]byte, error) {
	states, fetched := map[int][]byte{}, map[string]bundle{}
	for _, i := range stepsOn(r.Sites, t.name) {
		c := r.Saved[i]
		if _, ok := fetched[c.Object]; !ok && c.Object != "" {
			own, err := get[bundle](t.ctx, t.bus, c.Object)
			if fetched[c.Object] = own; err != nil || own.Stamp != c.Stamp {
				return nil, fmt.Errorf("%w: the checkpoint %s is not the latest: %v", errOutage, c.Object, err)
			}
		}
		states[i] = fetched[c.Object].States[i]
	}
	return states, nil
}

// A meter turns the steps' counts into rates, once a heartbeat.
type meter struct {
	since time.Time
	last  map[int]counts
}

type counts struct {
	rows, bytes int64
	busy        time.Duration
}

func newMeter() *meter { return &meter{last: map[int]counts{}} }

func (m *meter) read(t *task) {
	seconds, reports := time.Since(m.since).Seconds(), map[int]engine.StepReport{}
	if seconds < heartbeat.Seconds() {
		return
	}
	for _, s := range t.steps {
		now, before := counts{s.rows, s.bytes, s.busy}, m.last[s.index]
		report := engine.StepReport{State: s.state, Delay: time.Duration(s.delay)}
		if m.last[s.index] = now; !m.since.IsZero() {
			report.Rows, report.Bytes, report.Load = float64(now.rows-before.rows)/seconds, float64(now.bytes-before.bytes)/seconds, (now.busy-before.busy).Seconds()/seconds
		}
		if s.tap != nil {
			report.Late = s.tap.Late()
		}
		reports[s.index] = report
	}
	m.since = time.Now()
	t.report.Store(&reports)
}
