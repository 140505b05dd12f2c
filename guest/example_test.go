package guest_test

import "github.com/moteql/moteql/guest"

// In a transformer, this is the body of an init function. It gives each reading that is the highest so far.
func ExampleRegister() {
	type reading struct{ Temp float64 }
	var highest *reading
	guest.Register(guest.On(func(_ guest.Row, in reading, emit func(reading)) error {
		if highest == nil || in.Temp > highest.Temp {
			highest = &in
			emit(in)
		}
		return nil
	}))
}
