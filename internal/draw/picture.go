package draw

import (
	"bytes"
	"cmp"
	"image/color"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/moteql/moteql/internal/draw/glyph"
)

// The least and greatest width and height of a picture, in pixels.
const (
	MinPixels = 300
	MaxPixels = 4000
)

// Picture is the frame of a chart. A size of 0 suits itself to the chart.
type Picture struct {
	Title         string
	Width, Height int
}

// Lengths are in pixels: a PNG is drawn at one pixel a point.
const (
	border   = 20
	textSize = 14
	lineStep = 20
)

var (
	textColour  = rgb(0x24292F)
	faintColour = rgb(0x646C76)
	gridColour  = rgb(0xE6E9ED)
)

func (c *Chart) size(p Picture) (width, height vg.Length) {
	return vg.Length(cmp.Or(p.Width, 1200)), vg.Length(cmp.Or(p.Height, 420+180*len(c.panels)))
}

// PNG writes the chart as a PNG picture.
func (c *Chart) PNG(w io.Writer, p Picture) error {
	canvas := vgimg.NewWith(vgimg.UseWH(c.size(p)), vgimg.UseDPI(int(vg.Inch)))
	c.paint(canvas, p.Title)
	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
	return err
}

// SVG writes the chart as an SVG picture, in which text is text.
func (c *Chart) SVG(w io.Writer, p Picture) error {
	canvas := vgsvg.New(c.size(p))
	c.paint(canvas, p.Title)
	var svg bytes.Buffer
	if _, err := canvas.WriteTo(&svg); err != nil {
		return err
	}
	// vgsvg sizes in points, and names a font that few machines have. Arial has
	// the same widths. Quotes in users' text are escaped, so it cannot match.
	out := bytes.Replace(svg.Bytes(), []byte(`pt"`), []byte(`"`), 2)
	const family = `style="font-family:Liberation Sans`
	_, err := w.Write(bytes.ReplaceAll(out, []byte(family), []byte(family+",Arial,Helvetica,sans-serif")))
	return err
}

func (c *Chart) paint(canvas vg.CanvasSizer, title string) {
	s := sheet{canvas}
	width, height := canvas.Size()
	s.SetColor(color.White)
	s.Fill(vg.Rectangle{Max: vg.Point{X: width, Y: height}}.Path())
	area := vg.Rectangle{Min: vg.Point{X: border, Y: border / 2}, Max: vg.Point{X: width - border, Y: height - border/2}}
	if title != "" {
		area.Max.Y -= 1.6 * lineStep
		s.write(label{text: glyph.Escape(title), size: 19, colour: textColour, room: area.Size().X}, area.Min.X, area.Max.Y+lineStep/2, 0)
	}
	for _, note := range slices.Backward(c.notes) {
		s.write(faint("Note: "+note, area.Size().X), area.Min.X, area.Min.Y+lineStep/2, 0)
		area.Min.Y += lineStep
	}
	if why := c.blank(); why != "" {
		s.write(faint(why, width), width/2, height/2, 0.5)
		return
	}
	area.Max.X -= c.paintLegend(s, area)
	c.paintPanels(s, area)
}

// paintLegend returns the width that it takes from the right of the area.
func (c *Chart) paintLegend(s sheet, area vg.Rectangle) vg.Length {
	const sample = 28
	entries := c.entries()
	if len(entries) == 0 {
		return 0
	}
	room := area.Size().X / 4
	width := plain(c.heading, room).width()
	for _, entry := range entries {
		width = max(width, sample+plain(entry, room-sample).width())
	}
	step := min(lineStep, area.Size().Y/vg.Length(len(entries)+2))
	x, y := area.Max.X-width, area.Max.Y-0.7*lineStep
	s.write(faint(c.heading, room), x, y, 0)
	for i, entry := range entries {
		y -= step
		s.line(inkOf(i).rgb, 3, vg.Point{X: x, Y: y}, vg.Point{X: x + sample - 9, Y: y})
		s.write(plain(entry, room-sample), x+sample, y, 0)
	}
	return width + border
}

func (c *Chart) paintPanels(s sheet, area vg.Rectangle) {
	bottom := area.Min.Y
	area.Min.Y += 3.2 * lineStep
	tile := area.Size().Y / vg.Length(len(c.panels))
	caption := min(1.4*lineStep, tile/2)
	scales, ticks := make([]extent, len(c.panels)), make([][]tick, len(c.panels))
	margin := vg.Length(border)
	for i, p := range c.panels {
		scales[i] = p.extent.padded(0.05)
		ticks[i] = scales[i].ticks(int((tile - caption) / 42))
		for _, t := range ticks[i] {
			margin = max(margin, faint(t.label, area.Size().X).width()+8)
		}
	}
	area.Min.X += margin
	times := c.axis.ticks(int(area.Size().X / 8.5))

	box := area
	for i, p := range c.panels {
		box.Max.Y = area.Max.Y - vg.Length(i)*tile - caption
		box.Min.Y = box.Max.Y + caption - tile
		s.write(plain(p.name, box.Size().X), box.Min.X, box.Max.Y+caption/2-2, 0)
		for _, t := range ticks[i] {
			left := within(box, point{0, t.at})
			s.line(gridColour, 1, left, within(box, point{1, t.at}))
			s.write(faint(t.label, margin), left.X-8, left.Y, 1)
		}
		for _, t := range times {
			s.line(gridColour, 1, within(box, point{t.at, 0}), within(box, point{t.at, 1}))
		}
		s.line(faintColour, 1, within(box, point{0, 1}), box.Min, within(box, point{1, 0}))
		for k, l := range slices.Backward(p.lines) {
			s.trace(box, l.runs(c.axis, scales[i], int(box.Size().X)), inkOf(k).rgb)
		}
	}
	for _, t := range times {
		at := within(box, point{t.at, 0})
		s.line(faintColour, 1, at, vg.Point{X: at.X, Y: at.Y - 5})
		s.write(faint(t.label, area.Max.X), at.X, at.Y-0.8*lineStep, 0.5)
		s.write(faint(t.under, area.Max.X), at.X, at.Y-1.7*lineStep, 0.5)
	}
	s.write(plain(c.axis.name, box.Size().X), within(box, point{0.5, 0}).X, bottom+lineStep/2, 0.5)
}

func within(box vg.Rectangle, p point) vg.Point {
	return box.Min.Add(vg.Point{X: box.Size().X * vg.Length(p.x), Y: box.Size().Y * vg.Length(p.y)})
}

// A sheet is a canvas with the few strokes that a chart is made of.
type sheet struct{ vg.CanvasSizer }

func (s sheet) line(colour color.Color, width vg.Length, points ...vg.Point) {
	var path vg.Path
	path.Move(points[0])
	for _, p := range points[1:] {
		path.Line(p)
	}
	s.SetColor(colour)
	s.SetLineWidth(width)
	s.Stroke(path)
}

// trace draws a line, with a dot for each row where those are few, and for any
// stretch that is too short to be seen.
func (s sheet) trace(box vg.Rectangle, runs [][]point, colour color.Color) {
	total := 0
	for _, run := range runs {
		total += len(run)
	}
	few := vg.Length(total) < box.Size().X/25
	width, radius := vg.Length(1.2), vg.Length(1.5)
	if few {
		width, radius = 1.8, 3
	}
	for _, run := range runs {
		points := make([]vg.Point, len(run))
		for i, p := range run {
			points[i] = within(box, p)
		}
		s.line(colour, width, points...)
		if !few && points[len(points)-1].X-points[0].X >= 2 {
			continue
		}
		for _, p := range points {
			var dot vg.Path
			dot.Move(vg.Point{X: p.X + radius, Y: p.Y})
			dot.Arc(p, radius, 0, 2*math.Pi)
			s.Fill(dot)
		}
	}
}

// write centres a label on y, with the given share of it left of x, but all of
// it on the sheet.
func (s sheet) write(l label, x, y, share vg.Length) {
	if l.text == "" {
		return
	}
	width, _ := s.Size()
	x = max(min(x-share*l.width(), width-l.width()-2), 2)
	s.SetColor(l.colour)
	s.FillString(l.face(), vg.Point{X: x, Y: y - 0.35*l.size}, l.fitted())
}

// A label is escaped text that is cut to the room it has.
type label struct {
	text       string
	size, room vg.Length
	colour     color.Color
}

func plain(text string, room vg.Length) label { return label{text, textSize, room, textColour} }

func faint(text string, room vg.Length) label { return label{text, textSize - 1, room, faintColour} }

func (l label) face() font.Face {
	return plot.DefaultTextHandler.Cache().Lookup(font.Font{Typeface: "Liberation", Variant: "Sans"}, l.size)
}

func (l label) fitted() string {
	face, text := l.face(), l.text
	for cells := min(glyph.Width(text), int(l.room/2)); cells > 0 && face.Width(text) > l.room; cells-- {
		text = glyph.Cut(text, cells)
	}
	return text
}

func (l label) width() vg.Length {
	face := l.face()
	return face.Width(l.fitted())
}
