package connector

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/literal"
	"github.com/moteql/moteql/internal/option"
)

// Config is a stream or sink whose options have been checked. Secrets stand in them under their own names.
type Config struct {
	Name string
	algebra.Options
	// Session names a source for as long as it exists, in 23 letters and digits at most. It is "" unless its rows are stored durably.
	Session string
	// Position is that of the last message stored, or nil.
	Position []byte
	// Downlink, unless nil, returns what a source that can talk back is to send to its devices now, or nil. It is to be asked several
	// times a second, on one goroutine; and with anyway when there is a new device.
	Downlink func(anyway bool) []byte

	secrets []string
}

// NewConfig reads the secrets that some options name.
func NewConfig(name string, given algebra.Options, table []Option) (Config, error) {
	c := Config{Name: name, Options: algebra.Options{}}
	for name, values := range given {
		c.Options[name] = values
	}
	for _, o := range table {
		var value string
		switch env, file := given.Get(o.Name+"_env"), given.Get(o.Name+"_file"); {
		case !o.Secret || env+file == "":
			continue
		case env != "":
			if value = os.Getenv(env); value == "" {
				return c, fmt.Errorf("the environment variable %s, which %s_env names, is not set", env, o.Name)
			}
		default:
			data, err := os.ReadFile(file)
			if value = strings.TrimRight(string(data), "\r\n"); err != nil {
				return c, fmt.Errorf("cannot read %s_file: %w", o.Name, err)
			} else if value == "" {
				return c, fmt.Errorf("the file %s, which %s_file names, is empty", file, o.Name)
			}
		}
		if o.Check != nil {
			if err := o.Check(value); err != nil {
				return c, fmt.Errorf("the secret %s %s", o.Name, err)
			}
		}
		c.Options[o.Name], c.secrets = []string{value}, append(c.secrets, spellings(value)...)
	}
	return c, nil
}

// spellings lists the ways in which a library might show a secret, or the secret parts of a URL, the longest first.
func spellings(secret string) []string {
	quoted := strconv.Quote(secret)
	all := []string{secret, quoted[1 : len(quoted)-1], url.QueryEscape(secret), url.PathEscape(secret)}
	if u, err := url.Parse(secret); err == nil && u.Host != "" {
		password, _ := u.User.Password()
		all = append(all, u.String(), u.RequestURI(), u.Path, u.RawQuery, u.User.String(), password)
	}
	return all
}

// Redact returns a text without the secrets.
func (c Config) Redact(text string) string {
	for _, secret := range c.secrets {
		if secret != "" && secret != "/" {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return text
}

// Int returns an option's value, or otherwise if it is not given. So do Bool and Duration.
func (c Config) Int(name string, otherwise int) int {
	if n, err := strconv.Atoi(c.Get(name)); err == nil {
		return n
	}
	return otherwise
}

func (c Config) Bool(name string, otherwise bool) bool {
	if b, ok := literal.ParseBool([]byte(c.Get(name))); ok {
		return b
	}
	return otherwise
}

func (c Config) Duration(name string, otherwise time.Duration) time.Duration {
	if d, err := literal.ParseDuration(c.Get(name)); err == nil {
		return time.Duration(d)
	}
	return otherwise
}

// Options that several connectors take.
var (
	Login = []Option{
		{Name: "username", Doc: "The name to log in with.", Check: option.NotEmpty},
		{Name: "password", Doc: "The password.", Secret: true},
	}
	Certificates = []Option{
		{Name: "tls_ca", Doc: "A PEM file of the authorities to trust, in place of the system's.", Path: true},
		{Name: "tls_cert", Doc: "A PEM file with the client's certificate.", Path: true},
		{Name: "tls_key", Doc: "A PEM file with that certificate's key.", Path: true},
	}
)

// TLS reads the files of Certificates.
func (c Config) TLS() (*tls.Config, error) {
	config := &tls.Config{}
	if c.Has("tls_ca") {
		pem, err := os.ReadFile(c.Get("tls_ca"))
		if config.RootCAs = x509.NewCertPool(); err != nil {
			return nil, fmt.Errorf("cannot read tls_ca: %w", err)
		} else if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, errors.New("tls_ca has no PEM certificate in it")
		}
	}
	if c.Has("tls_cert") {
		pair, err := tls.LoadX509KeyPair(c.Get("tls_cert"), c.Get("tls_key"))
		if err != nil {
			return nil, fmt.Errorf("cannot read tls_cert and tls_key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
