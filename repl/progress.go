package repl

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/moteql/moteql"
	"github.com/moteql/moteql/internal/draw/glyph"
)

// progressBar is one line of at most width cells. Without a total there are only the figures.
func progressBar(p moteql.Progress, elapsed time.Duration, width int) string {
	rate := humanize.Comma(int64(float64(p.Rows)/elapsed.Seconds())) + " rows/s"
	if p.TotalBytes > 0 && p.Bytes >= p.TotalBytes { // a sort, say, goes on, and the rate would only sink
		rate = "finishing"
	}
	figures := fmt.Sprintf("%s rows  %s  %.1fs", humanize.Comma(p.Rows), rate, elapsed.Seconds())
	if p.TotalBytes > 0 {
		share := min(float64(p.Bytes)/float64(p.TotalBytes), 1)
		figures = fmt.Sprintf("%3d%%  %s", int(100*share), figures)
		// The bar's length does not follow the figures', or it would jitter.
		if cells := min(width-52, 30); cells >= 5 {
			done := int(share * float64(cells))
			figures = strings.Repeat("█", done) + strings.Repeat("░", cells-done) + " " + figures
		}
	}
	return glyph.Cut(figures, width)
}
