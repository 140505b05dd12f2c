package http

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/moteql/moteql/adapters/internal/outgoing"
	"github.com/moteql/moteql/internal/connector"
	"github.com/moteql/moteql/internal/option"
)

// maxURL is the length that RFC 9110 asks every server to take.
const maxURL = 8000

func parseURL(text string) (*url.URL, error) {
	origin, rest := splitOrigin(text)
	u, err := url.Parse(origin + escapeStrays(rest))
	ok := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && !strings.Contains(text, "#")
	return u, option.Must(ok, "a URL such as 'https://example.com/path', with no '#'")
}

func isURL(value string) error {
	_, err := parseURL(value)
	return err
}

func splitOrigin(text string) (origin, rest string) {
	_, host, _ := strings.Cut(text, "://")
	if i := strings.IndexAny(host, "/?"); i >= 0 {
		rest = host[i:]
	}
	return strings.TrimSuffix(text, rest), rest
}

// escapeStrays escapes what may not stand in a URL. Given any such byte in a path,
// net/url would encode all of it afresh, and a value's %2F would become a slash.
func escapeStrays(text string) string {
	var out []byte
	for _, b := range []byte(text) {
		if b <= ' ' || b > '~' || strings.IndexByte("\"<>\\^`{|}", b) >= 0 {
			out = fmt.Appendf(out, "%%%02X", b)
		} else {
			out = append(out, b)
		}
	}
	return string(out)
}

// escapeValue suits both a path and a query.
func escapeValue(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }

// target is a sink's URL.
type target struct {
	template *outgoing.Template
	sample   *url.URL // with a letter for each value
}

func parseTarget(text string) (t target, err error) {
	if t.template, err = outgoing.Parse(text); err != nil {
		return t, err
	}
	fixed := t.template.Fixed()
	if _, rest := splitOrigin(fixed[0]); rest == "" && len(fixed) > 1 {
		return t, errors.New("must be a URL with columns only in its path and query")
	}
	if t.sample, err = parseURL(strings.Join(fixed, "x")); err != nil {
		return t, err
	}
	return t, option.Must(!climbs(t.sample), "a URL with no '.' or '..' in its path")
}

func isTarget(value string) error {
	_, err := parseTarget(value)
	return err
}

// climbs looks at the decoded path, since some servers decode before they resolve.
func climbs(u *url.URL) bool {
	segments := strings.FieldsFunc(u.Path, func(r rune) bool { return r == '/' || r == '\\' })
	return slices.Contains(segments, ".") || slices.Contains(segments, "..")
}

func segments(u *url.URL) int {
	return len(strings.FieldsFunc(u.EscapedPath(), func(r rune) bool { return r == '/' }))
}

// of returns a row's URL.
func (t target) of(rows connector.Rows, row int) (string, error) {
	text, err := t.template.Fill(rows, row, escapeValue)
	if err != nil {
		return "", err
	}
	switch u, err := parseURL(text); {
	case err != nil:
		return "", &connector.Refusal{Cause: "the row's values make the URL malformed"}
	case climbs(u):
		return "", &connector.Refusal{Cause: "a value would put '.' or '..' in the URL's path"}
	case segments(u) != segments(t.sample):
		return "", &connector.Refusal{Cause: "a value that is empty or NULL would leave out a part of the URL's path"}
	case len(text) > maxURL && len(t.template.Fixed()) > 1:
		return "", &connector.Refusal{Cause: fmt.Sprintf("the row's values make the URL longer than %d bytes", maxURL)}
	default:
		return u.String(), nil
	}
}
