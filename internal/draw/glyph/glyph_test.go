package glyph

import "testing"

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"plain, 温度 and é":  "plain, 温度 and é",
		"a\nb\tc\r":        `a\nb\tc\r`,
		"\x1b[31mred\x7f":  `\x1b[31mred\x7f`,
		"\u009b2J":         `\u009b2J`,
		"12\u202e34\u2066": `12\u202e34\u2066`,
		"bad \xff byte":    `bad \xff byte`,
		"\ufffd \uffff":    "\ufffd " + `\uffff`,
		"👩\u200d🔬":         "👩\u200d🔬",
	} {
		if got := Escape(text); got != want {
			t.Errorf("Escape(%q) = %q, want %q", text, got, want)
		}
	}
	if got, want := EscapeLines("a\n\tb\r"), "a\n\tb\\r"; got != want {
		t.Errorf("EscapeLines = %q, want %q", got, want)
	}
}

func TestWidthAndCut(t *testing.T) {
	for text, want := range map[string]int{"abc": 3, "温度": 4, "e\u0301": 1, "👩\u200d🔬": 2, "│─…": 3} {
		if got := Width(text); got != want {
			t.Errorf("Width(%q) = %d, want %d", text, got, want)
		}
	}
	for width, want := range map[int]string{6: "温度計", 5: "温度…", 4: "温…", 0: "…"} {
		if got := Cut("温度計", width); got != want {
			t.Errorf("Cut to %d = %q, want %q", width, got, want)
		}
	}
}
