package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// admit refuses a request without the token, and one that another site's page has made a browser send.
func (s *server) admit(w http.ResponseWriter, r *http.Request) error {
	switch {
	case r.URL.EscapedPath() == healthPath:
		return nil
	case s.Token != "" && !bears(r, s.Token):
		w.Header().Set("WWW-Authenticate", `Bearer realm="moteql"`)
		return statusf(http.StatusUnauthorized, "the token is missing or wrong; send it as Authorization: Bearer TOKEN")
	case s.Token == "" && !namesLoopback(r.Host):
		// A page whose own name has been rebound to loopback is of the same origin, but has no token.
		return statusf(http.StatusForbidden, "without a token, the server answers only to localhost and loopback addresses")
	case fromElsewhere(r):
		return statusf(http.StatusForbidden, "a web page from another origin may not use this server")
	}
	return nil
}

// bears compares digests, so that its time does not tell the token's length either.
func bears(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

func namesLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return host == "" || strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
}

// fromElsewhere is stricter than http.CrossOriginProtection, which lets every GET pass.
func fromElsewhere(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" && site != "none" && site != "same-origin" {
		return true
	}
	// An old browser's GET has only the Referer.
	for _, header := range []string{"Origin", "Referer"} {
		if value := r.Header.Get(header); value != "" {
			if page, err := url.Parse(value); err != nil || page.Host == "" || !strings.EqualFold(page.Host, r.Host) {
				return true
			}
		}
	}
	return false
}
