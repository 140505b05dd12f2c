package draw

import (
	"bytes"
	"encoding/xml"
	"flag"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/moteql/moteql/internal/draw/glyph"
)

var pictures = flag.String("pictures", "", "save the sample charts in this directory, to look at")

const markup = `</text><script>a&b</script> "$x^2$"`

func samples(t *testing.T) map[string]*Chart {
	inf, null := math.Inf(1), math.NaN()
	spread := func(keys int) func(int) float64 {
		return func(i int) float64 { return wave(i/keys+25*(i%keys)) + float64(i%keys)/2 }
	}
	return map[string]*Chart{
		"keys": chartOf(t, 1600, minutes("window_end", 4), ints("mote", modulo(4)), doubles("temp", spread(4)),
			doubles("humidity", func(i int) float64 { return 130 - 4*spread(4)(i) })),
		"many":  chartOf(t, 54*300, minutes("ts", 54), ints("mote", modulo(54)), doubles("temp", spread(54))),
		"gaps":  chartOf(t, 10, minutes("ts", 1), listed("x", 1, 2, null, 3, null, 2, 4, inf, 1, 0)),
		"point": chartOf(t, 1, minutes("ts", 1), listed("x", 21.5)),
		"none":  chartOf(t, 0, minutes("ts", 1), listed("x", 1)),
		"nulls": chartOf(t, 2, minutes("ts", 1), listed("x", null, null)),
		"huge":  chartOf(t, 3, minutes("ts", 1), listed("x", -math.MaxFloat64, 0, math.MaxFloat64)),
		"names": chartOf(t, 30, minutes("ts", 3), doubles(markup, spread(3)), texts("room", func(i int) string {
			return []string{"\x1b[2J\x00\u202e\xff", strings.Repeat("Küche ", 50), ""}[i%3]
		})),
	}
}

func TestTextFitsTheTerminal(t *testing.T) {
	for name, c := range samples(t) {
		for _, width := range []int{40, 80, 200} {
			lines := strings.Split(c.Text(width, 24, false), "\n")
			for _, line := range lines {
				if glyph.Width(line) > width || glyph.Escape(line) != line {
					t.Errorf("%s at %d: %q", name, width, line)
				}
			}
			if len(lines) > 24 {
				t.Errorf("%s at %d has %d lines", name, width, len(lines))
			}
		}
	}
}

func TestText(t *testing.T) {
	got := chartOf(t, 10, minutes("ts", 2), ints("mote", modulo(2)), listed("temp", 0, 4, 1, 3, 2, math.NaN(), 3, 1, 4, 0)).Text(50, 14, false)
	const want = `
  temp
4 ┤⠉⠒⠒⠤⠤⣀×                                ⣀⣀⠤⠤⠒⠒⠉
  │       ⠉⠉⠒⠒⠤                   ⢀⣀⡠⠤⠒⠒●⠉
  │                        ⣀●⠤⠤⠒⠊⠉⠁
2 ┤               ⣀⣀⡠⠤⠤⠒⠒⠉⠉
  │       ⣀⣀⠤⠤⠒⠒●⠉                   ×⠤⠤⣀⣀
0 ┤⣀●⠤⠒⠒⠉⠉                                ⠉⠉⠒⠒⠤⠤⣀
  └┬──────────┬───────────┬──────────┬──────────┬
  22:00     22:01       22:02      22:03    22:04
  2025-03-29                             ts (UTC)
mote:  ● 0  × 1
`
	if "\n"+got != want {
		t.Errorf("got\n%s\nwant%s", got, want)
	}
}

func TestSVGKeepsNamesAsText(t *testing.T) {
	var out bytes.Buffer
	if err := samples(t)["names"].SVG(&out, Picture{Title: "a < b\x01", Width: 900}); err != nil {
		t.Fatal(err)
	}
	var svg struct {
		Width string   `xml:"width,attr"`
		Texts []string `xml:"g>text"`
	}
	if err := xml.Unmarshal(out.Bytes(), &svg); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{markup, `a < b\x01`, `\x1b[2J\x00\u202e\xff`, `""`, "ts (UTC)"} {
		if !slices.Contains(svg.Texts, want) || svg.Width != "900" {
			t.Errorf("no %q among %q, at a width of %s", want, svg.Texts, svg.Width)
		}
	}
}

func TestPNG(t *testing.T) {
	for name, c := range samples(t) {
		for _, frame := range []Picture{{Title: name, Width: 1000, Height: 600}, {Width: MinPixels, Height: MinPixels}} {
			var out bytes.Buffer
			if err := c.PNG(&out, frame); err != nil {
				t.Fatal(err)
			}
			if *pictures != "" {
				if err := os.WriteFile(filepath.Join(*pictures, fmt.Sprint(name, frame.Width, ".png")), out.Bytes(), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			picture, err := png.Decode(&out)
			if err != nil || picture.Bounds().Dx() != frame.Width || picture.Bounds().Dy() != frame.Height {
				t.Fatalf("%s: %v, %v", name, picture.Bounds(), err)
			}
			inked := false
			for i := 0; i < frame.Width*frame.Height && !inked; i++ {
				inked = picture.At(i%frame.Width, i/frame.Width) == palette[0].rgb
			}
			if inked != (c.blank() == "") {
				t.Errorf("%s at %d: has a line: %v", name, frame.Width, inked)
			}
		}
	}
}
