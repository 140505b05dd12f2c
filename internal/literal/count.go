package literal

import "fmt"

// Count writes a number of things, as in "1 row" and "2 rows".
func Count[N int | int64](n N, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
