package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/moteql/moteql/internal/cluster"
	"github.com/moteql/moteql/internal/connector"
	"github.com/moteql/moteql/internal/engine"
	"github.com/moteql/moteql/internal/network"
	"github.com/moteql/moteql/internal/server"
)

// A clusterJob has the flags with which serve is a base, and those of node.
type clusterJob struct {
	embed, nats               string
	worker                    bool
	name, join, kind, battery string
}

func (c *clusterJob) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.embed, "cluster", "", "let workers join at `ADDR`; any but loopback needs a token")
	flags.StringVar(&c.nats, "nats", "", "have workers join through the NATS servers at `URL`")
	flags.StringVar(&c.name, "name", "", "the worker's `NAME`")
	flags.StringVar(&c.join, "join", "", "the `URL` of the base's NATS, as in nats://HOST:PORT")
	flags.StringVar(&c.kind, "type", "gateway", "the worker's `TYPE`, if the base does not know the node yet")
	flags.StringVar(&c.battery, "battery", "", "the `ENERGY` that is left, as in 20kJ, or a file that tells it")
}

// check finds wrong usage.
func (c *clusterJob) check() error {
	if _, _, err := net.SplitHostPort(c.embed); c.embed != "" && err != nil {
		return fmt.Errorf("--cluster must be HOST:PORT, and not %q", c.embed)
	} else if c.embed != "" && c.nats != "" {
		return errors.New("give either --cluster or --nats, not both")
	} else if c.worker && (c.name == "" || c.join == "") {
		return errors.New("node needs --name and --join")
	} else if c.battery != "" {
		if _, err := c.readBattery(); err != nil {
			return fmt.Errorf("--battery %w, or a file that has one", err)
		}
	}
	return nil
}

func (c *clusterJob) readBattery() (float64, error) {
	if text, err := os.ReadFile(c.battery); err == nil {
		return network.ParseBattery(strings.TrimSpace(string(text)))
	}
	return network.ParseBattery(c.battery)
}

func (j job) access(url, token string) (a cluster.Access, err error) {
	if a = (cluster.Access{URL: url, Token: token}); j.caFile != "" {
		a.TLS, err = connector.Config{Options: map[string][]string{"tls_ca": {j.caFile}}}.TLS()
	}
	return a, err
}

// openBase returns nil if the server has no cluster. stop follows the close of the engine.
func (j job) openBase(ctx context.Context, config server.Config) (_ engine.Cluster, stop func(), err error) {
	access, err := j.access(j.cluster.nats, config.Token)
	if stop = func() {}; err != nil || j.cluster.embed+j.cluster.nats == "" {
		return nil, stop, err
	} else if j.cluster.embed != "" {
		if access.Embedded, stop, err = j.embed(config.Token, config.TLS); err != nil {
			return nil, nil, err
		}
	}
	base, err := cluster.NewBase(ctx, access)
	if err != nil {
		stop()
		return nil, nil, err
	}
	stopServer := stop
	return base, func() { base.Close(); stopServer() }, nil
}

func (j job) embed(token string, secure *tls.Config) (_ *cluster.Embedded, stop func(), err error) {
	address, err := resolve(j.cluster.embed, token, secure)
	if err != nil {
		return nil, nil, err
	}
	dir, remove := filepath.Join(j.db, "cluster"), func() {}
	if j.db == "" {
		dir, err = os.MkdirTemp("", "moteql-cluster-")
		remove = func() { _ = os.RemoveAll(dir) } // it is only litter
	}
	var nats *cluster.Embedded
	if err == nil {
		nats, err = cluster.Embed(address, dir, token, secure.Clone())
	}
	if err != nil {
		remove()
		return nil, nil, err
	}
	slog.Info("workers may join", "url", nats.URL())
	return nats, func() { nats.Close(); remove() }, nil
}

func (j job) runNode(std streams) (err error) {
	config, err := j.serve.prepare(std.err, j.tokenFile)
	if err != nil {
		return err
	}
	access, err := j.access(j.cluster.join, config.Token)
	if err != nil {
		return err
	}
	ctx, stop := untilSignal(false)
	defer stop()
	e, err := engine.Open(j.db, engine.Options{})
	if err != nil {
		return err
	}
	node := cluster.Node{Name: j.cluster.name, Type: j.cluster.kind, Files: config.Files}
	if j.cluster.battery != "" {
		node.Battery = j.cluster.readBattery
	}
	return errors.Join(cluster.Work(ctx, e, access, node), e.Close())
}
