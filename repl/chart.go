package repl

import (
	"context"
	"errors"
	"strings"
	"unicode"

	"github.com/moteql/moteql/internal/draw"
)

func (sh *shell) chart(_ context.Context, argument string) error {
	choice, err := parseChoice(argument)
	if err != nil {
		return err
	}
	if sh.last == nil {
		return errors.New(`\chart draws the last result, and there has been none; run a query first`)
	}
	chart, err := sh.last.Chart(choice)
	if err != nil {
		return err
	}
	width, height := sh.screen.size()
	sh.screen.say(chart.Text(width, height, sh.screen.style.Coloured))
	if !sh.lastIsWhole {
		sh.screen.say("note: the query did not finish, and these are the rows that it gave\n")
	}
	return nil
}

// parseChoice reads [VALUE, …] [BY KEY, …] [OVER TIME]. The commas may go.
func parseChoice(argument string) (choice draw.Choice, err error) {
	quoted := false
	words := strings.FieldsFunc(argument, func(r rune) bool {
		quoted = quoted != (r == '"')
		return !quoted && (r == ',' || unicode.IsSpace(r))
	})
	var times []string
	list := &choice.Values
	for _, word := range words {
		switch strings.ToUpper(word) {
		case "BY":
			list = &choice.Keys
		case "OVER":
			list = &times
		default:
			*list = append(*list, unquote(word))
			continue
		}
		*list = append([]string{}, *list...)
	}
	switch {
	case strings.Count(argument, `"`)%2 == 1:
		return choice, errors.New(`a " is not closed`)
	case len(times) == 1:
		choice.Time = times[0]
	case times != nil:
		return choice, errors.New("OVER takes one column, the time")
	}
	return choice, nil
}
