package algebra

// Unit is what an Extent counts.
type Unit uint8

// The units. Days, weeks and months follow the calendar in windows that slide or tumble.
const (
	Nanoseconds Unit = iota
	Days
	Weeks
	Months
	Rows
)

// Extent is the size or slide of a window.
type Extent struct {
	Count int64
	Unit  Unit
}
