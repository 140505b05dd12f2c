// Package http is the connector for web servers: a sink that posts rows to a URL, and a source that polls one.
//
// A source without a URL has nothing to do here. Its rows are pushed to it through the server.
package http

import (
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/moteql/moteql/adapters/internal/outgoing"
	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/connector"
	"github.com/moteql/moteql/internal/option"
)

var requestOptions = slices.Concat([]connector.Option{
	{Name: "headers", Doc: "More headers for each request, as a list of 'Name: value'.", List: true},
	{Name: "token", Doc: "A bearer token.", Secret: true, Check: isToken},
	{Name: "token_header", Doc: "The header that has the token as its whole value, such as 'X-API-Key'.", Check: isHeaderName},
	{Name: "timeout", Doc: "How long a request and its answer may take; by default 30s.", Check: option.Period},
}, connector.Login, connector.Certificates)

func init() {
	connector.Register(connector.Connector{
		Name: "http",
		Source: &connector.Source{
			Doc: "Polls a URL, or without one takes what is pushed to the server.",
			Options: append([]connector.Option{
				{Name: "url", Doc: "What to get at every interval, by default 10s.", Check: isURL, Secret: true, Open: true},
			}, requestOptions...),
			Check: checkSource,
			Run:   run,
		},
		Sink: &connector.Sink{
			Doc: "Sends rows to a URL.",
			Options: append([]connector.Option{
				{Name: "url", Doc: "Where to send. In its path and query, {column} stands for a value.", Check: isTarget, Required: true, Secret: true, Open: true},
				{Name: "method", Doc: "POST, the default, or PUT.", Check: isMethod},
				{Name: "batch", Doc: "The most rows in a request; by default 1. With more, JSON is always an array.", Check: option.Whole(1, batch.DefaultRows)},
			}, requestOptions...),
			Formats: true,
			Check:   checkSink,
			Open:    open,
		},
	})
}

func isMethod(value string) error {
	return option.OneOf(http.MethodPost, http.MethodPut)(strings.ToUpper(value))
}

func isToken(value string) error {
	return option.Must(httpguts.ValidHeaderFieldValue(value), "text on one line")
}

func isHeaderName(value string) error {
	return option.Must(httpguts.ValidHeaderFieldName(value) && !reserved(value), "the name of a header, such as 'X-API-Key'")
}

func reserved(name string) bool {
	return slices.Contains([]string{"host", "connection", "upgrade", "content-length", "transfer-encoding", "content-encoding", "accept-encoding", "idempotency-key"}, strings.ToLower(name))
}

func holdsSecret(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, "-key") || slices.ContainsFunc([]string{"authorization", "cookie", "token", "secret", "password", "apikey", "api_key"}, func(word string) bool { return strings.Contains(name, word) })
}

// headersOf shows no value in its errors, as that may be a secret.
func headersOf(o algebra.Options) (http.Header, error) {
	header := http.Header{}
	for _, line := range o["headers"] {
		name, value, found := strings.Cut(line, ":")
		switch {
		case !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			return nil, &algebra.OptionError{Name: "headers", Message: "each of headers must be 'Name: value', on one line"}
		case reserved(name):
			return nil, &algebra.OptionError{Name: "headers", Message: "headers cannot set " + name + ", which is the connector's to set"}
		case holdsSecret(name):
			return nil, &algebra.OptionError{Name: "headers", Message: "headers cannot set " + name + ", since a statement is no place for a secret",
				Hint: "use token_env or token_file, with token_header unless it is a bearer token; or username with password_env or password_file"}
		}
		header.Add(name, strings.TrimSpace(value))
	}
	return header, nil
}

func checkRequest(o algebra.Options) error {
	if _, err := headersOf(o); err != nil {
		return err
	}
	if outgoing.Given(o, "token") && o.Has("username") && (!o.Has("token_header") || strings.EqualFold(o.Get("token_header"), "Authorization")) {
		return &algebra.OptionError{Name: "username", InName: true, Message: "a request has a bearer token or a username, not both"}
	}
	return outgoing.Needs(o, [2]string{"password", "username"}, [2]string{"token_header", "token"})
}

func checkSink(o algebra.Options, columns batch.Schema) error {
	if err := outgoing.Check(o, "url", columns); err != nil {
		return err
	}
	return checkRequest(o)
}

func checkSource(o algebra.Options) error {
	if outgoing.Given(o, "url") {
		return checkRequest(o)
	}
	for _, polling := range requestOptions {
		if name := outgoing.Spelling(o, polling.Name); name != "" {
			return &algebra.OptionError{Name: name, InName: true, Message: "the option " + name + " has no effect without a url", Hint: "without one, rows are pushed to the stream through moteql serve"}
		}
	}
	return nil
}
