package server

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/moteql/moteql/internal/connector"
)

var errTooLarge = statusf(http.StatusRequestEntityTooLarge, "the body is longer than the limit of %d MiB", connector.MaxMessage>>20)

// readBody reads to the end, after which net/http notices a client that goes away.
func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > connector.MaxMessage {
		return nil, errTooLarge
	}
	body := http.MaxBytesReader(w, r.Body, connector.MaxMessage)
	var err error
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
	case "gzip", "x-gzip":
		if body, err = gzip.NewReader(body); err == nil {
			body = http.MaxBytesReader(w, body, connector.MaxMessage)
		}
	default:
		return nil, statusf(http.StatusUnsupportedMediaType, "unknown Content-Encoding %q; only gzip is taken", encoding)
	}
	var data []byte
	if err == nil {
		data, err = io.ReadAll(body)
	}
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, errTooLarge
	} else if err != nil {
		return nil, statusf(http.StatusBadRequest, "cannot read the body: %w", err)
	}
	return data, nil
}

// contentType is "" if there is none that can be read.
func contentType(r *http.Request) string {
	name, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return name
}
