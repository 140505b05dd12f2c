package algebra

import (
	"fmt"
	"strconv"
	"strings"
)

// JSONStep is one step into a JSON value.
type JSONStep struct {
	Key     string
	Index   int64 // from 0, or from the end if negative
	IsIndex bool
}

// maxJSONSteps bounds a path, each step of which may read all of the value.
const maxJSONSteps = 128

// JSONPath reads the right side of ->: a path if it starts with $, else one key.
func JSONPath(text string) ([]JSONStep, error) {
	rest, isPath := strings.CutPrefix(text, "$")
	if !isPath {
		return []JSONStep{{Key: text}}, nil
	}
	var steps []JSONStep
	for rest != "" {
		if len(steps) == maxJSONSteps {
			return nil, &TypeError{Arg: -1, Message: fmt.Sprintf("the JSON path has more than the limit of %d steps", maxJSONSteps)}
		}
		step, after, ok := cutJSONStep(rest)
		if !ok {
			return nil, &TypeError{
				Arg:     -1,
				Message: fmt.Sprintf("cannot read the JSON path %q at %q", text, rest),
				Hint:    `a path looks like '$.a."odd key"[0]', with [-1] for the last element and no wildcards`,
			}
		}
		steps, rest = append(steps, step), after
	}
	return steps, nil
}

func cutJSONStep(path string) (step JSONStep, rest string, ok bool) {
	switch {
	case strings.HasPrefix(path, `."`):
		step.Key, rest, ok = strings.Cut(path[2:], `"`)
		return step, rest, ok
	case path[0] == '.':
		end := 1 + strings.IndexAny(path[1:]+".", ".[")
		return JSONStep{Key: path[1:end]}, path[end:], end > 1 && path[1:end] != "*"
	case path[0] == '[':
		number, rest, closed := strings.Cut(path[1:], "]")
		if strings.HasPrefix(number, "#-") {
			number = number[1:]
		}
		index, err := strconv.ParseInt(number, 10, 64)
		return JSONStep{Index: index, IsIndex: true}, rest, closed && err == nil
	}
	return step, "", false
}

func checkJSONPath(text string) error {
	_, err := JSONPath(text)
	return err
}
