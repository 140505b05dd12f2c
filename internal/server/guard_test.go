package server

import (
	"strings"
	"testing"
)

var guarded = []string{"POST /query", "GET /query?sql=SELECT+1", "POST /ingest/s", "GET /metrics", "POST /rpc/1/ping", "GET /nowhere", "GET /healthz/../metrics"}

func TestToken(t *testing.T) {
	f := start(t, Config{Token: "sesame"})
	for _, call := range guarded {
		for _, header := range []string{"", "Bearer", "Bearer sesam", "Bearer sesame2", "Basic sesame", "sesame"} {
			f.want(401, "token", call, "SELECT 1", "Authorization", header)
		}
	}
	f.want(200, "ok", "GET /healthz", "")
	f.want(200, "1", "POST /query", "SELECT 1", "Authorization", "bearer sesame", "Host", "behind-a-proxy.example")
}

func TestPagesFromOtherOrigins(t *testing.T) {
	f := start(t, Config{})
	port := f.url[strings.LastIndex(f.url, ":"):]
	for _, call := range guarded {
		for _, headers := range [][]string{
			{"Origin", "http://other.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"}, {"Referer", "http://other.example/page"},
			{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"},
			{"Host", "rebound.example" + port, "Origin", "http://rebound.example" + port, "Sec-Fetch-Site", "same-origin"},
			{"Host", "localhost.example" + port},
		} {
			f.want(403, "", call, "SELECT 1", headers...)
		}
	}
	for _, headers := range [][]string{{"Origin", f.url}, {"Sec-Fetch-Site", "none"}, {"Host", "localhost" + port}, {"Host", "[::1]" + port}} {
		f.want(200, "1", "POST /query", "SELECT 1", headers...)
	}
}
