package algebra

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/moteql/moteql/internal/batch"
)

// maxJSONDepth is that of encoding/json, which decides what is JSON.
const maxJSONDepth = 10_000

// CheckJSONDepth is for a text that could not be cast. It returns an error, which
// reads like "is nested…", if the type is JSON and the cause was the text's depth.
func CheckJSONDepth(to batch.Type, text []byte) error {
	if to != batch.JSON || len(text) <= maxJSONDepth {
		return nil
	} else if err := json.Unmarshal(text, new(json.RawMessage)); err == nil || !strings.Contains(err.Error(), "exceeded max depth") {
		return nil
	}
	return fmt.Errorf("is nested deeper than the limit of %d for JSON", maxJSONDepth)
}
