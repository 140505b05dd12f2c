// Package email is the sink that mails rows through an SMTP server.
//
// Rows reach only a mail's subject and body. Its sender and recipients are the statement's.
package email

import (
	"cmp"
	"errors"
	"net"
	"net/mail"
	"net/url"
	"slices"
	"strconv"

	"github.com/moteql/moteql/adapters/internal/outgoing"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/connector"
	"github.com/moteql/moteql/internal/option"
)

func init() {
	connector.Register(connector.Connector{Name: "email", Sink: &connector.Sink{
		Doc: "Mails rows through an SMTP server.",
		Options: slices.Concat([]connector.Option{
			{Name: "url", Doc: "The server: smtp://host, by default on port 587, or smtps://host, on 465.", Check: isURL, Required: true, Secret: true, Open: true},
			{Name: "tls", Doc: "For smtp://, 'starttls' or 'none'; by default STARTTLS is required unless the host is loopback.", Check: option.OneOf("starttls", "none")},
			{Name: "from", Doc: "The sender; by default username if that is an address, else moteql at this host.", Check: isAddress},
			{Name: "to", Doc: "A recipient, or a list of them.", Check: isAddress, List: true, Required: true},
			{Name: "subject", Doc: "The subject, in which {column} stands for a value of the first row; by default the sink's name."},
			{Name: "body", Doc: "The text for each row, in which {column} stands for a value; by default a line for each column."},
			{Name: "batch", Doc: "The most rows in a mail; by default 100.", Check: option.Whole(1, batch.DefaultRows)},
			{Name: "spacing", Doc: "How long after one mail the next waits, unless it is full, so that rows gather; by default 1s.", Check: option.Duration},
			{Name: "timeout", Doc: "How long the sending of a mail may take; by default 1min.", Check: option.Period},
		}, connector.Login, connector.Certificates),
		Check: check,
		Open:  open,
	}})
}

func isAddress(value string) error {
	_, err := mail.ParseAddress(value)
	return option.Must(err == nil, "one address, such as 'ops@example.com' or 'Ops <ops@example.com>'")
}

func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	ok := err == nil && (u.Scheme == "smtp" || u.Scheme == "smtps") && u.Hostname() != "" && len(u.Path) <= 1 && u.RawQuery+u.Fragment == ""
	if ok {
		port, err := strconv.ParseUint(cmp.Or(u.Port(), "1"), 10, 16)
		ok = err == nil && port > 0
	}
	return u, option.Must(ok, "a URL such as 'smtp://mail.example.com:587' or 'smtps://mail.example.com'")
}

func isURL(value string) error {
	_, err := parseURL(value)
	return err
}

func check(o algebra.Options, columns batch.Schema) error {
	err := cmp.Or(outgoing.Check(o, "subject", columns), outgoing.Check(o, "body", columns))
	if err == nil && o.Has("url") {
		_, err = serverOf(o)
	}
	return err
}

type security int

const (
	plain security = iota
	startTLS
	implicitTLS
)

// server is where mail goes, and how.
type server struct {
	host, address      string
	security           security
	username, password string
}

func serverOf(o algebra.Options) (server, error) {
	u, err := parseURL(o.Get("url"))
	if err != nil {
		return server{}, errors.New("url " + err.Error())
	}
	password, _ := u.User.Password()
	s := server{host: u.Hostname(), security: startTLS, username: cmp.Or(o.Get("username"), u.User.Username()), password: cmp.Or(o.Get("password"), password)}
	port, local, certified := "587", outgoing.Loopback(s.host), o.Has("tls_ca") || o.Has("tls_cert")
	switch {
	case u.Scheme == "smtps" && o.Has("tls"):
		return s, &algebra.OptionError{Name: "tls", InName: true, Message: "the option tls has no effect with smtps://, which always has TLS"}
	case u.Scheme == "smtps":
		port, s.security = "465", implicitTLS
	case o.Get("tls") == "none" && certified:
		return s, &algebra.OptionError{Name: "tls", Message: "certificates have no effect with tls = 'none'"}
	case o.Get("tls") == "none" && s.username != "" && !local:
		return s, &algebra.OptionError{Name: "tls", Message: "with tls = 'none' the password would cross the network unencrypted"}
	case o.Get("tls") == "none", local && !certified && !o.Has("tls"):
		s.security = plain
	}
	if outgoing.Given(o, "password") && s.username == "" {
		return s, outgoing.Needs(o, [2]string{"password", "username"})
	}
	s.address = net.JoinHostPort(s.host, cmp.Or(u.Port(), port))
	return s, nil
}
