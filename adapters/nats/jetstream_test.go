package nats

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/moteql/moteql/adapters/internal/rig"
)

// stream makes sure of the stream S, which has the subjects a.>.
func (s *testServer) stream(longest int32) jetstream.JetStream {
	js, err := jetstream.New(s.client())
	rig.Check(s.t, err)
	_, err = js.CreateOrUpdateStream(s.t.Context(), jetstream.StreamConfig{Name: "S", Subjects: []string{"a.>"}, MaxMsgSize: longest})
	rig.Check(s.t, err)
	return js
}

func store(t *testing.T, js jetstream.JetStream, subject string, payloads ...string) {
	for _, payload := range payloads {
		_, err := js.Publish(t.Context(), subject, []byte(payload))
		rig.Check(t, err)
	}
}

func info(t *testing.T, js jetstream.JetStream) *jetstream.ConsumerInfo {
	c, err := js.Consumer(t.Context(), "S", "session1")
	rig.Check(t, err)
	return c.CachedInfo()
}

func TestConsumerKeepsWhatIsNotAcknowledged(t *testing.T) {
	s := serve(t, &server.Options{JetStream: true})
	c := rig.Config("session1", "url", s.url, "stream", "S", "subject", "a.1", "subject", "a.2")
	rig.Fails(t, rig.Start(t, "nats", c).Ended(), s.address, "stream not found")
	js := s.stream(0)
	store(t, js, "a.1", "before")
	r := listen(t, c)
	store(t, js, "a.3", "unwanted")
	store(t, js, "a.1", "1", "2", "3")
	r.OnFlush = r.Expect("1").Ack
	stale := r.Expect("2").Ack
	r.Stop()
	eventually(t, "the acknowledgement", func() bool { return info(t, js).NumAckPending == 2 })

	store(t, js, "a.2", "4")
	r = listen(t, c)
	stale()
	for _, payload := range []string{"2", "3", "4"} {
		r.Expect(payload)
	}
	s.stop()
	rig.Fails(t, r.Ended(), s.address)
	s.start()

	r, js = listen(t, c), s.stream(0)
	for _, payload := range []string{"2", "3", "4"} {
		r.Expect(payload).Ack()
	}
	eventually(t, "all acknowledged", func() bool { return info(t, js).NumAckPending == 0 })
	r.Stop()
	for range 2 {
		rig.Check(t, forget(t.Context(), c))
	}
	if _, err := js.Consumer(t.Context(), "S", "session1"); !errors.Is(err, jetstream.ErrConsumerNotFound) {
		t.Errorf("the consumer is not gone: %v", err)
	}
}

func TestPushBackOutlastsAckWait(t *testing.T) {
	defer func(was time.Duration) { ackWait = was }(ackWait)
	ackWait = 200 * time.Millisecond
	s := serve(t, &server.Options{JetStream: true})
	js := s.stream(0)
	c := rig.Config("session1", "url", s.url, "stream", "S", "subject", "a.1", "format", "csv")
	r, values := listen(t, c), rig.Numbers(2*maxAckPending)
	rig.Send(t, rig.Open(t, "nats", c), values...)
	time.Sleep(3 * ackWait)
	if n := info(t, js).NumAckPending; n > 2*pullMessages {
		t.Errorf("%d messages were pulled", n)
	}
	for _, value := range values {
		r.Expect(value + "\n").Ack()
	}
	store(t, js, "a.1", "last")
	r.Expect("last").Ack()
	eventually(t, "all acknowledged", func() bool { return info(t, js).NumAckPending == 0 })
	rig.Check(t, js.DeleteConsumer(t.Context(), "S", "session1"))
	rig.Fails(t, r.Ended(), s.address, "consumer deleted")
}

func TestWithoutASessionThePositionResumes(t *testing.T) {
	s := serve(t, &server.Options{JetStream: true})
	js := s.stream(0)
	store(t, js, "a.1", "1", "2")
	c := rig.Config("", "url", s.url, "stream", "S", "deliver", "all")
	for _, payload := range []string{"1", "2"} {
		r := listen(t, c)
		c.Position = r.Expect(payload).Position
		r.Stop()
	}
	stream, err := js.Stream(t.Context(), "S")
	if rig.Check(t, err); stream.CachedInfo().State.Consumers != 0 {
		t.Error("a consumer was left behind")
	}
	rig.Check(t, js.DeleteStream(t.Context(), "S"))
	store(t, s.stream(0), "a.1", "anew")
	listen(t, c).Expect("anew")
}

func TestStreamStoresEachRowOnce(t *testing.T) {
	s := serve(t, &server.Options{JetStream: true})
	js := s.stream(200)
	to := func(stream, subject string) []string {
		return []string{"url", s.url, "stream", stream, "subject", subject}
	}
	sender := rig.Open(t, "nats", rig.Config("", to("S", "a.1")...))
	rig.Fail(t, sender, rig.Rows("0", "1", strings.Repeat("x", 200), "3"), 2, true, "longer", s.address)
	for range 2 {
		rig.Send(t, sender, rig.Numbers(100)...)
	}
	stream, err := js.Stream(t.Context(), "S")
	rig.Check(t, err)
	first, err := stream.GetMsg(t.Context(), 1)
	if rig.Check(t, err); stream.CachedInfo().State.Msgs != 100 || first.Header.Get("Nats-Msg-Id") != "row-0" {
		t.Errorf("got %d messages, the first with %v", stream.CachedInfo().State.Msgs, first.Header)
	}
	rig.Fail(t, rig.Open(t, "nats", rig.Config("", to("S", "b")...)), rig.Rows("1"), 0, false, s.address, "no response from stream")
	rig.Fail(t, rig.Open(t, "nats", rig.Config("", to("T", "a.1")...)), rig.Rows("1"), 0, false, s.address, "does not match")
}
