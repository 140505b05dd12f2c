package draw

import (
	"fmt"
	"image/color"
	"slices"
)

// An ink is how one line looks on each medium.
type ink struct {
	rgb    color.RGBA
	xterm  int  // of the terminal's 256 colours
	marker rune // in a terminal without colour
}

var palette = [...]ink{
	{rgb(0x1F6FC4), 33, '●'},
	{rgb(0xF07C12), 208, '×'},
	{rgb(0x1E9E5A), 35, '▲'},
	{rgb(0xD62F3A), 196, '□'},
	{rgb(0x8E5BD0), 135, '◆'},
	{rgb(0x14B3C7), 44, '+'},
	{rgb(0xE569B8), 212, '○'},
	{rgb(0x8C5A3C), 130, '▼'},
	{rgb(0xB3AE14), 142, '■'},
	{rgb(0x23305E), 61, '*'},
}

// grey is for the lines past the palette, which nobody could tell apart by colour.
var grey = ink{rgb(0xBCC1C8), 245, '·'}

func rgb(hex uint32) color.RGBA {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xFF}
}

func inkOf(line int) ink {
	if line < len(palette) {
		return palette[line]
	}
	return grey
}

// entries returns the legend's text for each ink in use.
func (c *Chart) entries() []string {
	if more := len(c.legend) - len(palette); more > 1 {
		return append(slices.Clone(c.legend[:len(palette)]), fmt.Sprintf("%d more", more))
	}
	return c.legend
}
