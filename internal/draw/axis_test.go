package draw

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/moteql/moteql/internal/batch"
	"github.com/moteql/moteql/internal/literal"
)

func labels(ticks []tick) string {
	var out []string
	for _, t := range ticks {
		out = append(out, strings.TrimSuffix(t.label+"/"+t.under, "/"))
	}
	return strings.Join(out, " ")
}

func zoneNamed(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := literal.Zone(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestTimeTicks(t *testing.T) {
	for _, test := range []struct {
		zone string
		span time.Duration
		want string
	}{
		{"UTC", 0, "22:00:00/2025-03-29"},
		{"UTC", time.Second, "22:00:00.000/2025-03-29 22:00:00.500 22:00:01.000"},
		{"Europe/Berlin", 4 * time.Hour, "23:00/2025-03-29 00:00/2025-03-30 01:00 03:00 04:00"},
		{"Europe/Berlin", day, "00:00/2025-03-30 06:00 12:00 18:00 00:00/2025-03-31"},
		{"Asia/Kolkata", 3 * time.Hour, "04:00/2025-03-30 05:00 06:00"},
		{"UTC", 3 * week, "Mar 31/2025 Apr 7 Apr 14"},
		{"UTC", year, "Apr/2025 Jul Oct Jan/2026"},
	} {
		axis := timeAxis{zone: zoneNamed(t, test.zone), from: start.UnixNano(), to: start.Add(test.span).UnixNano()}
		if got := labels(axis.ticks(40)); got != test.want {
			t.Errorf("%v in %s: got %q, want %q", test.span, test.zone, got, test.want)
		}
	}
}

func TestTimeTicksRiseAcrossClockChanges(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	// These skipped a midnight, a whole day, and half an hour.
	for name, change := range map[string]time.Time{
		"America/Sao_Paulo":   time.Date(2017, 10, 15, 3, 0, 0, 0, time.UTC),
		"Pacific/Apia":        time.Date(2011, 12, 30, 10, 0, 0, 0, time.UTC),
		"Australia/Lord_Howe": time.Date(2024, 10, 5, 15, 30, 0, 0, time.UTC),
		"America/New_York":    time.Date(2024, 3, 10, 7, 0, 0, 0, time.UTC),
	} {
		for range 2000 {
			span := int64(math.Pow(10, 18*random.Float64()))
			axis := timeAxis{zone: zoneNamed(t, name), from: change.UnixNano() - random.Int64N(span)}
			axis.to = axis.from + span
			ticks := axis.ticks(20 + random.IntN(200))
			for i, mark := range ticks {
				if mark.at < 0 || mark.at > 1 || i > 0 && mark.at <= ticks[i-1].at || len(ticks) > 40 {
					t.Fatalf("%+v: %v", axis, ticks)
				}
			}
		}
	}
	all := timeAxis{zone: time.UTC, from: batch.NoTime + 1, to: batch.EndOfTime - 1}
	if got, want := labels(all.ticks(50)), "1700 1800 1900 2000 2100 2200"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestValueTicksSayWhereTheyStand(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	extents := []extent{{0, 0}, {5, 5}, {-math.MaxFloat64, math.MaxFloat64}, {math.MaxFloat64, math.MaxFloat64}, {0, 5e-324}, noExtent()}
	for range 5000 {
		size := math.Pow(10, 600*random.Float64()-300)
		if random.IntN(2) == 0 {
			size = math.Pow(10, 20*random.Float64()-8)
		}
		low := size * random.NormFloat64()
		extents = append(extents, extent{low, low + size*math.Pow(10, 3-19*random.Float64())})
	}
	for _, e := range extents {
		scale := e.padded(0.05)
		ticks := scale.ticks(random.IntN(10))
		for _, mark := range ticks {
			y, err := strconv.ParseFloat(mark.label, 64)
			if err != nil || math.Abs(scale.fraction(y)-mark.at) > 0.01 || len(ticks) > 20 {
				t.Fatalf("%v: %v", e, ticks)
			}
		}
	}
	if got, want := labels(extent{-0.1, 0.3}.ticks(4)), "-0.1 0.0 0.1 0.2 0.3"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
