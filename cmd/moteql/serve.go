package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"

	"github.com/moteql/moteql/internal/engine"
	"github.com/moteql/moteql/internal/script"
	"github.com/moteql/moteql/internal/server"
)

func (j job) runServer(std streams) (err error) {
	config, err := j.serve.prepare(std.err, j.tokenFile)
	if err != nil {
		return err
	} else if err := checkScripts(j.files); err != nil {
		return err
	}
	ctx, stop := untilSignal(false)
	defer stop()
	// Listening comes first, so that no script has run if the port is taken.
	listener, err := listen(j.serve.address, config)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }() // the server has closed it, if it ran
	// The cluster's files are in the database's folder, and must not be touched before that is this process's.
	stopCluster := func() {}
	defer func() { stopCluster() }()
	e, err := engine.Open(j.db, engine.Options{OpenCluster: func() (base engine.Cluster, err error) {
		base, stop, err := j.openBase(ctx, config)
		if err == nil {
			stopCluster = stop
		}
		return base, err
	}})
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, e.Close()); err == nil {
			slog.Info("stopped")
		}
	}()
	if err := j.setUp(ctx, e.NewSession()); ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	scheme := "http://"
	if config.TLS != nil {
		scheme = "https://"
	}
	shedStartUpCode()
	slog.Info("listening", "url", scheme+listener.Addr().String())
	return server.Serve(ctx, listener, e, config)
}

func listen(address string, config server.Config) (net.Listener, error) {
	resolved, err := resolve(address, config.Token, config.TLS)
	if err != nil {
		return nil, err
	}
	return net.ListenTCP("tcp", resolved)
}

// resolve looks a name up once, so that the address which is judged is the one that is bound.
func resolve(address, token string, secure *tls.Config) (*net.TCPAddr, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot listen on %s: %w", address, err)
	case resolved.IP.IsLoopback():
	case token == "":
		return nil, fmt.Errorf("%s is not a loopback address, and so needs a token\nhint: give --token-file, or set MOTEQL_TOKEN", address)
	case secure == nil:
		slog.Warn("without --tls-cert, the token and the rows cross the network unencrypted", "address", address)
	}
	return resolved, nil
}

// setUp runs the scripts, whose statements are not confined.
func (j job) setUp(ctx context.Context, session *engine.Session) error {
	for _, text := range j.texts {
		if err := runQuietly(ctx, session, "", strings.NewReader(text)); err != nil {
			return err
		}
	}
	for _, path := range j.files {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(runQuietly(ctx, session, path, f), f.Close()); err != nil {
			return err
		}
	}
	return nil
}

// runQuietly discards results, logs warnings, and leaves the queries of exec running.
func runQuietly(ctx context.Context, session *engine.Session, name string, text io.Reader) error {
	for c, err := range script.Read(name, text) {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		result, err := session.Execute(ctx, c.Statement, nil)
		if err != nil {
			return c.Locate(err)
		}
		err = server.Discard(result)
		for _, warning := range result.Warnings() {
			slog.Warn(warning, "script", c.Statement.File, "line", c.Statement.Line)
		}
		if err != nil {
			return c.Locate(err)
		}
	}
	return nil
}
