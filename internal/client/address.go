package client

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/moteql/moteql/internal/wire"
)

// The parameters of a server's URL.
const (
	Token     = "token"
	TokenFile = "token_file"
	CAFile    = "ca_file"
)

// IsURL tells a server's address from a directory.
func IsURL(name string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(name), "://")
	return found && (scheme == "http" || scheme == "https")
}

// An address says where a server is and how to get in.
type address struct {
	base  string // without the parameters, and so fit to show
	token string
	tls   *tls.Config
}

// parseAddress quotes nothing of the URL in its errors, as any part might be the token.
func parseAddress(text string) (a address, err error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" {
		return a, errors.New("the server's URL is malformed; it must be like http://HOST:PORT")
	}
	parameters, err := url.ParseQuery(u.RawQuery)
	known := err == nil && u.User == nil
	for name := range parameters {
		known = known && (name == Token || name == TokenFile || name == CAFile)
	}
	if !known {
		return a, fmt.Errorf("the server's URL takes no user, and only the parameters %s, %s and %s", Token, TokenFile, CAFile)
	}
	a.base = u.Scheme + "://" + u.Host + strings.TrimRight(u.EscapedPath(), "/")
	if parameters.Has(Token) {
		a.token, err = wire.CleanToken(parameters.Get(Token))
	} else {
		a.token, err = wire.ReadToken(parameters.Get(TokenFile))
	}
	if err != nil || !parameters.Has(CAFile) {
		return a, err
	}
	if u.Scheme != "https" {
		return a, errors.New("a CA file needs a URL that starts with https://")
	}
	a.tls, err = trusting(parameters.Get(CAFile))
	return a, err
}

func trusting(file string) (*tls.Config, error) {
	certificates, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the CA file: %w", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s has no certificate in PEM", file)
	}
	return &tls.Config{RootCAs: pool}, nil
}
