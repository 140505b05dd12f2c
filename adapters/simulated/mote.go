package simulated

import (
	"math"
	"math/rand/v2"
	"strconv"
)

// mote moves a step with each reading, whatever the interval, so that a seed gives one series.
type mote struct {
	id                    int
	temp, humidity, light drift
	charge                float64 // from 1 down to 0
	// heat is how far an excursion has taken the temperature, on its way to peak for hotLeft more readings.
	heat, peak float64
	hotLeft    int
}

// drift is a random walk that is drawn back to its mean.
type drift struct{ mean, step, offset float64 }

func (d *drift) next(random *rand.Rand) float64 {
	d.offset = 0.99*d.offset + d.step*random.NormFloat64()
	return d.mean + d.offset
}

func newMote(id int, random *rand.Rand) mote {
	between := func(least, most float64) float64 { return least + (most-least)*random.Float64() }
	return mote{
		id: id, charge: between(0.6, 1),
		temp:     drift{mean: between(19, 24), step: 0.1},
		humidity: drift{mean: between(38, 52), step: 0.3},
		light:    drift{mean: between(200, 500), step: 6},
	}
}

func (m *mote) appendReading(text []byte, random *rand.Rand) []byte {
	const readingsBetweenExcursions, readingsOfABattery = 150, 100_000
	if m.hotLeft > 0 {
		m.hotLeft--
	} else if m.peak = 0; random.IntN(readingsBetweenExcursions) == 0 {
		m.hotLeft, m.peak = 8+random.IntN(12), 10+6*random.Float64()
	}
	m.heat += 0.3 * (m.peak - m.heat)
	if m.charge -= 1.0 / readingsOfABattery; m.charge < 0 {
		m.charge = 1
	}
	text = strconv.AppendInt(append(text, `{"mote":`...), int64(m.id), 10)
	text = appendHundredths(append(text, `,"temp":`...), m.temp.next(random)+m.heat)
	text = appendHundredths(append(text, `,"humidity":`...), min(100, m.humidity.next(random)-1.2*m.heat))
	text = appendHundredths(append(text, `,"light":`...), m.light.next(random))
	text = appendHundredths(append(text, `,"voltage":`...), 2.3+0.7*m.charge+0.01*random.Float64())
	return append(text, "}\n"...)
}

// appendHundredths writes 0 for what is less. It is several times as fast as formatting a float.
func appendHundredths(text []byte, x float64) []byte {
	n := int64(math.Round(100 * max(0, x)))
	return append(strconv.AppendInt(text, n/100, 10), '.', '0'+byte(n/10%10), '0'+byte(n%10))
}
