package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/moteql/moteql/internal/server"
	"github.com/moteql/moteql/internal/wire"
)

// A serveJob has the flags of serve, some of which node takes too.
type serveJob struct {
	address, files      string
	certificate, key    string
	logLevel, logFormat string
}

func (s *serveJob) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.address, "http", "127.0.0.1:8710", "listen on `ADDR`; any but loopback needs a token")
	flags.StringVar(&s.files, "files", "", "let clients' statements reach the files under `DIR`")
	flags.StringVar(&s.certificate, "tls-cert", "", "speak TLS, with the certificates in `FILE`")
	flags.StringVar(&s.key, "tls-key", "", "the `FILE` with their private key")
	flags.StringVar(&s.logLevel, "log-level", "info", "log from `LEVEL` up: debug, info, warn or error")
	flags.StringVar(&s.logFormat, "log-format", "text", "log as `FORMAT`: text or json")
}

// check finds wrong usage.
func (s *serveJob) check() error {
	if (s.certificate == "") != (s.key == "") {
		return errors.New("--tls-cert and --tls-key go together")
	}
	if _, _, err := net.SplitHostPort(s.address); err != nil {
		return fmt.Errorf("--http must be HOST:PORT, and not %q", s.address)
	}
	_, err := s.logger(io.Discard)
	return err
}

func (s *serveJob) logger(w io.Writer) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(s.logLevel)) != nil {
		return nil, fmt.Errorf("unknown log level %q; choose from debug, info, warn, error", s.logLevel)
	}
	switch options := (&slog.HandlerOptions{Level: level}); s.logFormat {
	case "text":
		return slog.New(slog.NewTextHandler(w, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(w, options)), nil
	}
	return nil, fmt.Errorf("unknown log format %q; choose from text, json", s.logFormat)
}

// prepare sets up the log, and reads the files that the flags name.
func (s *serveJob) prepare(stderr io.Writer, tokenFile string) (c server.Config, err error) {
	logger, err := s.logger(stderr)
	if err != nil {
		return c, err
	}
	slog.SetDefault(logger)
	if c.Token, err = wire.ReadToken(tokenFile); err != nil {
		return c, err
	}
	if s.certificate != "" {
		pair, err := tls.LoadX509KeyPair(s.certificate, s.key)
		if err != nil {
			return c, fmt.Errorf("cannot use --tls-cert and --tls-key: %w", err)
		}
		c.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	}
	if s.files == "" {
		return c, nil
	}
	if info, err := os.Stat(s.files); err != nil || !info.IsDir() {
		return c, fmt.Errorf("--files needs a directory, which %s is not", s.files)
	}
	c.Files, err = filepath.Abs(s.files)
	return c, err
}
