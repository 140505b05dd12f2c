package connector

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
)

var (
	parameter  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[?&;#]([\w.%-]+)=`) })
	template   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\{[^{}]+\})*(#|$)`) })
	secretName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(key|sig|pwd|pass|auth|jwt|appid)$|(token|secret|password|passwd|signature|credentials?|authorization)$|` +
			`(api|app|access|secret|private|auth|subscription|license|read|write)[-_.]?key$`)
	})
)

// SecretParameters returns where the values of URL parameters such as token and api_key begin and end
// in a text. One that is empty, or is only {column}, is no secret.
func SecretParameters(text string) (spans [][2]int) {
	done := 0
	for _, match := range parameter().FindAllStringSubmatchIndex(text, -1) {
		name, _ := url.QueryUnescape(text[match[2]:match[3]]) // no server could read what fails
		if match[0] < done || !secretName().MatchString(name) {
			continue
		}
		from, to := match[1], len(text)
		if n := strings.IndexAny(text[from:], `&'"`); n >= 0 {
			to = from + n
		}
		if !template().MatchString(text[from:to]) {
			spans, done = append(spans, [2]int{from, to}), to
		}
	}
	return spans
}
