package eval

import (
	"fmt"
	"math"
	"time"

	"github.com/moteql/moteql/internal/algebra"
	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

var timestampKernels = kernelTable{
	"epoch(TIMESTAMP)":    shared(unary(toSeconds)),
	"epoch(DURATION)":     shared(unary(toSeconds)),
	"epoch_ms(TIMESTAMP)": counting(1e6),
	"epoch_ms(DURATION)":  counting(1e6),
	"epoch_us(TIMESTAMP)": counting(1e3),
	"epoch_us(DURATION)":  counting(1e3),
	"epoch_ns(TIMESTAMP)": sameInt,
	"epoch_ns(DURATION)":  sameInt,

	"to_timestamp(INT)":      sinceEpoch(second),
	"epoch_ms(INT)":          sinceEpoch(1e6),
	"make_timestamp(INT)":    sinceEpoch(1e3),
	"make_timestamp_ns(INT)": sinceEpoch(1),
	// A DOUBLE of today's seconds has no digits below microseconds, only noise.
	"to_timestamp(DOUBLE)": fitting(func(a vectors, i int) (int64, bool) {
		micros, ok := toInt(math.RoundToEven(a[0].Floats[i] * 1e6))
		t, fits := multiply(micros, 1e3)
		return t, ok && fits
	}),

	"make_timestamp(INT, INT, INT, INT, INT, DOUBLE)": makeTimestamp,

	"strftime(TIMESTAMP, TEXT)": strftime,
	"strptime(TEXT, TEXT)":      strptime,
	"try_strptime(TEXT, TEXT)":  strptime,
	"to_timestamp(TEXT, TEXT)":  strptime,
}

// toSeconds rounds only once where the count of microseconds is whole and exact.
func toSeconds(ns int64) float64 { return float64(ns/1e3)/1e6 + float64(ns%1e3)/1e9 }

func counting(unit int64) func(site) kernel {
	return shared(unary(func(ns int64) int64 { return ns / unit }))
}

func sinceEpoch(unit int64) func(site) kernel {
	return fitting(func(a vectors, i int) (int64, bool) { return multiply(a[0].Ints[i], unit) })
}

func makeTimestamp(at site) kernel {
	times, err := literal.NewTimeParser("", at.zone)
	if err != nil {
		return failing(err)
	}
	return numberRows(func(a vectors, i int) (int64, error) {
		field := func(k int) int { return int(a[k].Ints[i]) }
		wall, seconds := time.Date(field(0), time.Month(field(1)), field(2), field(3), field(4), 0, 0, time.UTC), a[5].Floats[i]
		year, month, day := wall.Date()
		// time.Date carries what is too large into the next field.
		if [...]int{year, int(month), day, wall.Hour(), wall.Minute()} != [...]int{field(0), field(1), field(2), field(3), field(4)} || seconds < 0 || seconds > 60 {
			return 0, fmt.Errorf("%s is not a date and time", at.withValues(a, i))
		}
		minute, ok := multiply(wall.Unix(), second)
		local, fits := add(minute, int64(math.Round(seconds*1e9)))
		if !ok || !fits || year < 0 || year > 9999 {
			return 0, at.overflow(a, i)
		}
		t, err := times.Local(local)
		if err != nil {
			return 0, fmt.Errorf("%s %w", at.withValues(a, i), err)
		}
		return t, nil
	})
}

// failing is the kernel of a call that could not be set up.
func failing(err error) kernel { return func(vectors, int, *batch.Vector) error { return err } }

func strftime(at site) kernel {
	check := remembering(func(format string) (string, error) { return format, algebra.CheckStrftime(format) })
	return bytesRows(func(dst []byte, a vectors, i int) ([]byte, error) {
		format, err := check(a[1].View(i))
		if err != nil {
			return nil, err
		}
		return literal.Strftime(dst, a[0].Ints[i], format, at.zone), nil
	})
}

func strptime(at site) kernel {
	parser := remembering(func(format string) (*literal.TimeParser, error) { return literal.NewTimeParser(format, at.zone) })
	return numberRows(func(a vectors, i int) (int64, error) {
		times, err := parser(a[1].View(i))
		if err != nil {
			return 0, err
		}
		t, err := times.Parse(a[0].Bytes(i))
		switch {
		case err == nil:
			return t, nil
		case at.Name == "try_strptime":
			return 0, errNull
		}
		return 0, fmt.Errorf("%s %w\nhint: try_strptime gives NULL for such values", shown(a[0], i), err)
	})
}
