package topic

import (
	"net/url"
	"strings"
	"testing"
)

func TestFilters(t *testing.T) {
	for _, c := range []struct {
		syntax    Syntax
		good, bad []string
	}{
		{MQTT, []string{"a", "#", "+/+/#", "/", "a//b c", "$SYS/#", "é.*"}, []string{"", "a#", "#/a", "a/b+", "a\x00", "\xff", "\uffff", strings.Repeat("a", 65536)}},
		{NATS, []string{"a", ">", "*.*.>", "a/+"}, []string{"", "a>", ">.a", "a.b*", "a b", "a..b", "a.", "a\r\n", strings.Repeat("a", 4001)}},
	} {
		for _, filter := range c.good {
			if err := c.syntax.CheckFilter(filter); err != nil {
				t.Errorf("%q %v", filter, err)
			}
		}
		for _, filter := range c.bad {
			if c.syntax.CheckFilter(filter) == nil {
				t.Errorf("%.20q was taken", filter)
			}
		}
	}
}

func TestOverlap(t *testing.T) {
	for _, c := range []struct {
		syntax Syntax
		a, b   string
		want   bool
	}{
		{MQTT, "a", "a", true}, {MQTT, "a/+", "+/b", true}, {MQTT, "a/#", "a", true}, {MQTT, "#", "a/b/c", true},
		{MQTT, "a/+", "a", false}, {MQTT, "a/+/c", "a/+/d", false}, {MQTT, "#", "$SYS/#", false}, {MQTT, "a/+/#", "a", false},
		{NATS, "a.>", "*.b.c", true}, {NATS, ">", "$SYS.a", true}, {NATS, "a.>", "a", false}, {NATS, "a.*", "a.b.>", false},
	} {
		if c.syntax.overlap(c.a, c.b) != c.want || c.syntax.overlap(c.b, c.a) != c.want {
			t.Errorf("%s and %s: want overlap %v", c.a, c.b, c.want)
		}
	}
}

func FuzzEscapedValueIsOneLevel(f *testing.F) {
	for _, seed := range []string{"a/b.c", "+#*>", "$SYS", "%2F", "\x00\r\n\t \u0085\u00a0", "\xff\xc3", "\uffff\ufdd0é"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if value == "" || len(value) > 1000 {
			return
		}
		for _, s := range []Syntax{MQTT, NATS} {
			level := s.Escape(value)
			if back, _ := url.PathUnescape(level); back != value || s.CheckName(level) != nil || strings.ContainsAny(level, s.Separator+"$") {
				t.Errorf("%q became %q", value, level)
			}
		}
	})
}
