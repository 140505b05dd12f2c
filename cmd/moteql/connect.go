package main

import (
	"net/url"
	"strings"

	"github.com/moteql/moteql/internal/client"
)

// database returns what to open: a directory, or a server's URL with the flags that go with it.
func (j job) database() string {
	if j.connect == "" {
		return j.db
	}
	parameters := url.Values{}
	for name, value := range map[string]string{client.TokenFile: j.tokenFile, client.CAFile: j.caFile} {
		if value != "" {
			parameters.Set(name, value)
		}
	}
	if strings.Contains(j.connect, "?") {
		return j.connect + "&" + parameters.Encode()
	}
	return j.connect + "?" + parameters.Encode()
}
