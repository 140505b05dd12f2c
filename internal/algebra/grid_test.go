package algebra

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

func instantOf(t *testing.T, text string) int64 {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.UnixNano()
}

func gridOf(t *testing.T, step Extent, zone string) *Grid {
	t.Helper()
	g, err := NewGrid(step, zone)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestGridBuckets(t *testing.T) {
	hours := func(n int64) Extent { return Extent{Count: n * int64(time.Hour)} }
	for _, c := range []struct {
		zone         string
		step         Extent
		at, from, to string
	}{
		{"UTC", hours(1), "1969-12-31T23:59:59.9Z", "1969-12-31T23:00:00Z", "1970-01-01T00:00:00Z"},
		{"Asia/Kathmandu", hours(1), "2025-01-01T10:10:00+05:45", "2025-01-01T10:00:00+05:45", "2025-01-01T11:00:00+05:45"},
		{"Europe/Berlin", hours(6), "2025-07-01T12:00:00+02:00", "2025-07-01T07:00:00+02:00", "2025-07-01T13:00:00+02:00"},
		{"Australia/Sydney", hours(6), "2025-07-01T12:00:00+10:00", "2025-07-01T12:00:00+10:00", "2025-07-01T18:00:00+10:00"},
		{"Europe/Berlin", Extent{1, Days}, "2025-03-30T23:59:59+02:00", "2025-03-30T00:00:00+01:00", "2025-03-31T00:00:00+02:00"},
		{"Europe/Berlin", Extent{2, Days}, "1969-12-31T12:00:00+01:00", "1969-12-30T00:00:00+01:00", "1970-01-01T00:00:00+01:00"},
		// Midnight skipped, midnight repeated, the clock put back over midnight, and a day skipped.
		{"America/Sao_Paulo", Extent{1, Days}, "2018-11-04T12:00:00-02:00", "2018-11-04T01:00:00-02:00", "2018-11-05T00:00:00-02:00"},
		{"America/Havana", Extent{1, Days}, "2024-11-03T00:30:00-05:00", "2024-11-03T00:00:00-04:00", "2024-11-04T00:00:00-05:00"},
		{"America/St_Johns", Extent{1, Days}, "2006-10-28T23:30:00-03:30", "2006-10-29T00:00:00-02:30", "2006-10-30T00:00:00-03:30"},
		{"Pacific/Apia", Extent{1, Days}, "2011-12-29T12:00:00-10:00", "2011-12-29T00:00:00-10:00", "2011-12-31T00:00:00+14:00"},
		{"UTC", Extent{1, Weeks}, "2025-03-30T23:00:00Z", "2025-03-24T00:00:00Z", "2025-03-31T00:00:00Z"},
		{"UTC", Extent{2, Weeks}, "1970-01-01T00:00:00Z", "1969-12-29T00:00:00Z", "1970-01-12T00:00:00Z"},
		{"Europe/Berlin", Extent{3, Months}, "2025-03-31T23:00:00Z", "2025-04-01T00:00:00+02:00", "2025-07-01T00:00:00+02:00"},
		{"UTC", Extent{5, Months}, "1969-12-31T00:00:00Z", "1969-08-01T00:00:00Z", "1970-01-01T00:00:00Z"},
	} {
		g := gridOf(t, c.step, c.zone)
		if k := g.Index(instantOf(t, c.at)); g.At(k) != instantOf(t, c.from) || g.At(k+1) != instantOf(t, c.to) {
			t.Errorf("%+v: got %v to %v", c, time.Unix(0, g.At(k)).UTC(), time.Unix(0, g.At(k+1)).UTC())
		}
	}
}

func TestGridHoldsEveryInstant(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, zone := range []string{"UTC", "America/Sao_Paulo", "Pacific/Apia", "Australia/Lord_Howe", "-03:30"} {
		for _, step := range []Extent{{7, Nanoseconds}, {36e11, Nanoseconds}, {1 << 62, Nanoseconds}, {1, Days}, {3, Weeks}, {7, Months}, {1 << 62, Months}} {
			g := gridOf(t, step, zone)
			instants := []int64{batch.NoTime + 1, -1, 0, batch.EndOfTime - 1}
			for range 300 {
				instants = append(instants, int64(random.Uint64()), g.At(g.Index(random.Int64N(2e18)))-random.Int64N(2))
			}
			for _, at := range instants {
				if k := g.Index(at); g.At(k) > at || g.At(k+1) <= at {
					t.Fatalf("%v in %s: %d is not in [%d, %d)", step, zone, at, g.At(k), g.At(k+1))
				}
			}
			if g.At(batch.NoTime) != batch.NoTime || g.At(batch.EndOfTime) != batch.EndOfTime {
				t.Errorf("%v in %s does not saturate", step, zone)
			}
		}
	}
}

func TestShiftCalendar(t *testing.T) {
	zone, err := literal.Zone("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		from string
		by   Extent
		to   string
	}{
		{"2024-03-31T12:00:00.5+02:00", Extent{-1, Months}, "2024-02-29T12:00:00.5+01:00"},
		{"2025-03-29T02:30:00+01:00", Extent{1, Days}, "2025-03-30T03:30:00+02:00"},
		{"2025-10-19T02:30:00+02:00", Extent{1, Weeks}, "2025-10-26T02:30:00+01:00"},
		{"2025-03-30T03:00:00+02:00", Extent{-1e9, Nanoseconds}, "2025-03-30T01:59:59+01:00"},
	} {
		if got := ShiftCalendar(instantOf(t, c.from), c.by, zone); got != instantOf(t, c.to) {
			t.Errorf("%+v: got %v", c, time.Unix(0, got).In(zone))
		}
	}
	for _, unit := range []Unit{Nanoseconds, Days, Weeks, Months} {
		if ShiftCalendar(5, Extent{batch.EndOfTime, unit}, zone) != batch.EndOfTime || ShiftCalendar(-5, Extent{batch.NoTime, unit}, zone) != batch.NoTime {
			t.Errorf("unit %d does not saturate", unit)
		}
	}
}
