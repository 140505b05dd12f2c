package mqtt

import (
	"cmp"
	"crypto/tls"
	"net"
	"net/url"

	"golang.org/x/net/websocket"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/connector"
	"github.com/moteql/moteql/internal/option"
)

type scheme struct {
	port        string
	secure, web bool
}

var schemes = map[string]scheme{
	"tcp": {port: "1883"}, "mqtt": {port: "1883"},
	"ssl": {port: "8883", secure: true}, "tls": {port: "8883", secure: true}, "mqtts": {port: "8883", secure: true},
	"ws": {port: "80", web: true}, "wss": {port: "443", secure: true, web: true},
}

// endpoint is where a broker is. Errors show only its address, since the rest of a URL may be secret.
type endpoint struct {
	scheme
	url     *url.URL
	address string
}

func parseURL(text string) (endpoint, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || schemes[u.Scheme].port == "" {
		return endpoint{}, option.Must(false, "a URL such as 'tcp://host:1883', with the scheme tcp, mqtt, ssl, tls, mqtts, ws or wss")
	}
	s := schemes[u.Scheme]
	return endpoint{s, u, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), s.port))}, nil
}

func checkURL(text string) error {
	_, err := parseURL(text)
	return err
}

// checkTLS keeps a user who gave certificates from sending a password in the clear.
func checkTLS(o algebra.Options) error {
	e, err := parseURL(o.Get("url"))
	for _, c := range connector.Certificates {
		if err == nil && !e.secure && o.Has(c.Name) {
			return &algebra.OptionError{Name: c.Name, InName: true, Message: c.Name + " is given, but the url does not ask for TLS", Hint: "use ssl:// or wss://"}
		}
	}
	return nil
}

// layer puts TLS and WebSocket on a socket, as far as the scheme asks for them.
func (e endpoint) layer(socket net.Conn, c connector.Config) (net.Conn, error) {
	origin := &url.URL{Scheme: "http", Host: e.url.Host}
	if e.secure {
		config, err := c.TLS()
		if err != nil {
			return nil, err
		}
		config.ServerName = e.url.Hostname()
		secured := tls.Client(socket, config)
		if err := secured.Handshake(); err != nil {
			return nil, err
		}
		socket, origin.Scheme = secured, "https"
	}
	if !e.web {
		return socket, nil
	}
	web, err := websocket.NewClient(&websocket.Config{Location: e.url, Origin: origin, Protocol: []string{"mqtt"}, Version: websocket.ProtocolVersionHybi13}, socket)
	if err != nil {
		return nil, err
	}
	web.PayloadType = websocket.BinaryFrame
	return web, nil
}
