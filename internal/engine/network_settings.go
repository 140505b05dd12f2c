package engine

import "time"

// networkSettings rule placement and simulation.
type networkSettings struct {
	placement, objective string
	placementHops        int
	placementBudget      int64
	heartbeat, curfew    time.Duration
	retries              int // negative for no limit
	seed                 uint64
	replace              bool
}
