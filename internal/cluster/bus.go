// Package cluster runs placed plans on several processes, over NATS JetStream.
//
// A job is cut into steps, and a node's steps of one job are its task. Each step numbers the rows that
// it gives, and gives the same ones again from a checkpoint, so a reader drops repeats by their numbers.
// That alone makes a restart, a move, and the return of a node that was thought dead, exactly once.
//
// JetStream has all that is shared: a stream for each job's rows, a key for who runs its steps and from
// which checkpoints, a key for each member, and objects for plans, modules and states.
package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/moteql/moteql/internal/pace"
)

// Access is how a process reaches NATS.
type Access struct {
	// URL may list several servers, with commas.
	URL, Token string
	// TLS, unless nil, is required of the server.
	TLS *tls.Config
	// Embedded, unless nil, is used in place of the URL.
	Embedded *Embedded
}

// Embedded is a NATS server in this process.
type Embedded struct{ server *server.Server }

// Embed starts one that keeps its data in dir. A token or a TLS configuration may be empty.
func Embed(address *net.TCPAddr, dir, token string, secure *tls.Config) (*Embedded, error) {
	options := &server.Options{
		Host: address.IP.String(), Port: address.Port, Authorization: token, TLSConfig: secure, NoSigs: true,
		JetStream: true, StoreDir: dir, SyncAlways: true, DisableJetStreamBanner: true, PingInterval: 10 * time.Second,
	}
	if address.IP == nil {
		options.Host = "0.0.0.0"
	}
	if address.Port == 0 {
		options.Port = server.RANDOM_PORT
	}
	s, err := server.NewServer(options)
	if err != nil {
		return nil, err
	}
	log := &serverLog{fatal: make(chan error, 1)}
	s.SetLogger(log, false, false)
	for s.Start(); !s.ReadyForConnections(50 * time.Millisecond); {
		select {
		case err := <-log.fatal:
			s.Shutdown()
			return nil, fmt.Errorf("cannot start NATS on %s: %w", address, err)
		default:
		}
	}
	return &Embedded{s}, nil
}

// URL is where workers join.
func (e *Embedded) URL() string { return "nats://" + e.server.Addr().String() }

// Close stops the server.
func (e *Embedded) Close() {
	e.server.Shutdown()
	e.server.WaitForShutdown()
}

// serverLog is a server.Logger.
type serverLog struct{ fatal chan error }

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}

func (*serverLog) Warnf(format string, args ...any) {
	slog.Debug("NATS: " + fmt.Sprintf(format, args...))
}
func (*serverLog) Errorf(format string, args ...any) {
	slog.Warn("NATS: " + fmt.Sprintf(format, args...))
}

func (l *serverLog) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}

// The timing of a cluster. A member that has not been heard for the time of death is down.
const (
	heartbeat = time.Second
	death     = 4 * time.Second
	// patience is for one exchange with NATS, which is then tried again.
	patience = 3 * time.Second
)

// A bus is a connection, with what all members share.
type bus struct {
	conn    *nats.Conn
	js      jetstream.JetStream
	members jetstream.KeyValue
	jobs    jetstream.KeyValue
	objects jetstream.ObjectStore

	mu sync.Mutex
	// era ends when the connection is lost or made again. What was waiting on the old one then starts over.
	era    context.Context
	endEra context.CancelFunc
}

// ErrRefused is wrapped by the reasons for which trying again to join is of no use.
var ErrRefused = errors.New("refused")

func dial(a Access, name string) (*bus, error) {
	for _, u := range parseURLs(a.URL) {
		if !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) {
			return nil, fmt.Errorf("%w: %s://%s is no address of NATS\nhint: give nats://ADDR or tls://ADDR, with the ADDR of the base's --cluster, not of its --http", ErrRefused, u.Scheme, u.Host)
		}
	}
	b := &bus{}
	b.era, b.endEra = context.WithCancel(context.Background())
	options := []nats.Option{
		nats.Name("moteql " + name), nats.Token(a.Token), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond), nats.ReconnectJitter(100*time.Millisecond, 100*time.Millisecond),
		nats.ReconnectBufSize(-1), nats.PingInterval(2 * time.Second), nats.MaxPingsOutstanding(3), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectHandler(func(*nats.Conn) { slog.Info("connected to NATS again"); b.newEra() }),
		nats.DisconnectErrHandler(func(c *nats.Conn, err error) {
			if b.newEra(); !c.IsClosed() {
				slog.Warn("the connection to NATS is lost, and is being tried again", "cause", err)
			}
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { slog.Debug("NATS", "error", err) }),
	}
	if a.Embedded != nil {
		options = append(options, nats.InProcessServer(a.Embedded.server))
	} else if a.TLS != nil {
		options = append(options, nats.Secure(a.TLS))
	}
	var err error
	if b.conn, err = nats.Connect(a.URL, options...); errors.Is(err, nats.ErrAuthorization) {
		return nil, fmt.Errorf("%w by %s: the token is wrong or missing\nhint: give the base's in --token-file or MOTEQL_TOKEN", ErrRefused, hostsOf(a.URL))
	} else if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, nats.ErrSecureConnWanted) {
		return nil, fmt.Errorf("%w: TLS with %s fails: %v", ErrRefused, hostsOf(a.URL), err)
	} else if err != nil {
		return nil, fmt.Errorf("cannot reach NATS at %s: %w", hostsOf(a.URL), err)
	}
	b.js, err = jetstream.New(b.conn)
	return b, err
}

// parseURLs takes an address without a scheme as NATS does.
func parseURLs(list string) (urls []*url.URL) {
	for address := range strings.SplitSeq(list, ",") {
		if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		if u, err := url.Parse(address); err == nil {
			urls = append(urls, u)
		}
	}
	return urls
}

// hostsOf leaves out any passwords.
func hostsOf(urls string) string {
	var hosts []string
	for _, u := range parseURLs(urls) {
		hosts = append(hosts, u.Host)
	}
	return strings.Join(hosts, ", ")
}

func (b *bus) newEra() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.endEra()
	b.era, b.endEra = context.WithCancel(context.Background())
}

// inEra returns a context that also ends with the present connection.
func (b *bus) inEra(ctx context.Context) (context.Context, context.CancelFunc) {
	b.mu.Lock()
	defer b.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	detach := context.AfterFunc(b.era, cancel)
	return ctx, func() { detach(); cancel() }
}

func (b *bus) replicas() int {
	if b.conn.ConnectedClusterName() != "" {
		return 3
	}
	return 1
}

const objectBucket = "moteql-objects"

// provide makes the buckets, for the base.
func (b *bus) provide(ctx context.Context) (err error) {
	b.members, err = b.js.CreateOrUpdateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: "moteql-members", TTL: death, Storage: jetstream.MemoryStorage, Replicas: b.replicas()})
	if err == nil {
		b.jobs, err = b.js.CreateOrUpdateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: "moteql-jobs", Replicas: b.replicas()})
	}
	if err == nil {
		b.objects, err = b.js.CreateOrUpdateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: objectBucket, Replicas: b.replicas()})
	}
	return err
}

// find opens the buckets that the base has made.
func (b *bus) find(ctx context.Context) (err error) {
	if b.members, err = b.js.KeyValue(ctx, "moteql-members"); err == nil {
		b.jobs, err = b.js.KeyValue(ctx, "moteql-jobs")
	}
	if err == nil {
		b.objects, err = b.js.ObjectStore(ctx, objectBucket)
	}
	return err
}

// final marks an error that trying again would not mend.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// persist tries some work with NATS, each time for as long as limit, until it is done, its error is final, or the context ends.
func (b *bus) persist(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		era, end := b.inEra(ctx)
		attempt, cancel := context.WithTimeout(era, limit)
		err := work(attempt)
		cancel()
		end()
		if f, ok := errors.AsType[final](err); ok {
			return f.error
		} else if err == nil {
			return nil
		} else if !pace.Sleep(ctx, pause) {
			return fmt.Errorf("%w, after: %v", ctx.Err(), err)
		}
	}
}

// watch gives each entry of a bucket and then each change, until the context ends. It gives nil after each reading of the whole.
func (b *bus) watch(ctx context.Context, bucket jetstream.KeyValue, see func(jetstream.KeyValueEntry)) {
	for ; ctx.Err() == nil; pace.Sleep(ctx, 50*time.Millisecond) {
		era, end := b.inEra(ctx)
		slow := time.AfterFunc(patience, end)
		if watcher, err := bucket.WatchAll(era); slow.Stop() && err == nil {
			for open := true; open; {
				select {
				case entry, ok := <-watcher.Updates():
					if open = ok; ok {
						see(entry)
					}
				case <-era.Done():
					open = false
				}
			}
			go func() { // it may be waiting to hand over an entry
				for range watcher.Updates() {
				}
			}()
		}
		end()
	}
}
