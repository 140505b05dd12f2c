package flink

import (
	"testing"
	"time"
)

// Hurry shortens the times that jobs are given, for one test.
func Hurry(t *testing.T) {
	watch, start, lost, reason := watchEvery, startPatience, lostPatience, reasonPatience
	watchEvery, startPatience, lostPatience, reasonPatience = 5*time.Millisecond, 2*time.Second, time.Second, 2*time.Second
	t.Cleanup(func() { watchEvery, startPatience, lostPatience, reasonPatience = watch, start, lost, reason })
}
