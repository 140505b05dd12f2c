package http

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/moteql/moteql/internal/connector"
)

// version tells the last answer from a changed one. It is the source's position, so it outlasts a Run.
type version struct {
	// URL is a digest, as the URL may be secret, and another after a restart.
	URL, ETag, Modified string
}

type poller struct {
	*client
	url  *url.URL
	last version
}

func run(ctx context.Context, c connector.Config, in connector.Inlet) error {
	if !c.Has("url") {
		in.Ready()
		<-ctx.Done()
		return ctx.Err()
	}
	u, err := parseURL(c.Get("url"))
	if err != nil {
		return fmt.Errorf("url %w", err)
	}
	p := poller{url: u}
	if p.client, err = newClient(c, u); err != nil {
		return err
	}
	defer p.http.CloseIdleConnections()
	digest := fmt.Sprintf("%.4x", sha256.Sum256([]byte(u.Host+u.RequestURI())))
	if json.Unmarshal(c.Position, &p.last) != nil || p.last.URL != digest {
		p.last = version{URL: digest}
	}
	ticker := time.NewTicker(c.Duration("interval", 10*time.Second))
	defer ticker.Stop()
	for first := true; ; first = false {
		message, err := p.poll(ctx)
		if err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		if first {
			in.Ready()
		}
		if len(message.Payload) > 0 || message.Fault != "" {
			if err := in.Receive(message); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
	}
}

// poll returns an empty message if there is nothing new.
func (p *poller) poll(ctx context.Context) (m connector.Message, err error) {
	header := http.Header{}
	if p.last.ETag != "" {
		header.Set("If-None-Match", p.last.ETag)
	}
	if p.last.Modified != "" {
		header.Set("If-Modified-Since", p.last.Modified)
	}
	r, err := p.do(ctx, http.MethodGet, p.url.String(), header, nil)
	if err != nil {
		return m, err
	}
	defer func() { _ = r.Body.Close() }()
	tag := r.Header.Get("ETag")
	switch {
	case r.StatusCode == http.StatusNotModified, r.StatusCode/100 == 2 && tag != "" && tag == p.last.ETag:
		return m, nil
	case r.StatusCode/100 != 2:
		return m, p.failure(r)
	}
	// The transport unpacks gzip, and then removes this header.
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		m.Fault = fmt.Sprintf("has the Content-Encoding %.20q, which is not supported", encoding)
	} else if m.Payload, err = io.ReadAll(io.LimitReader(r.Body, connector.MaxMessage+1)); err != nil {
		return m, fmt.Errorf("cannot read the answer from %s: %w", p.address, err)
	} else if len(m.Payload) > connector.MaxMessage {
		m.Payload, m.Fault = nil, "is longer than the limit of 16 MiB"
	}
	if m.Format = formatOf(r.Header.Get("Content-Type")); !p.secret {
		m.Topic = cmp.Or(p.url.Path, "/")
	}
	p.last.ETag, p.last.Modified = tag, r.Header.Get("Last-Modified")
	m.Position, err = json.Marshal(p.last)
	return m, err
}

func formatOf(contentType string) string {
	switch media, _, _ := mime.ParseMediaType(contentType); media {
	case "application/json":
		return "json"
	case "application/x-ndjson", "application/ndjson", "application/jsonl", "application/x-jsonlines":
		return "jsonl"
	case "text/csv", "text/tab-separated-values":
		return "csv"
	case "application/vnd.apache.parquet":
		return "parquet"
	case "application/vnd.apache.arrow.stream", "application/vnd.apache.arrow.file":
		return "arrow"
	case "application/senml+json", "application/sensml+json":
		return "senml"
	default:
		if strings.HasSuffix(media, "+json") {
			return "json"
		}
		return ""
	}
}
