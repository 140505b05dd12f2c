package wire

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

// ReadToken returns the token in a file, or with "" that in MOTEQL_TOKEN, which may be none.
func ReadToken(file string) (string, error) {
	if file == "" {
		return CleanToken(os.Getenv("MOTEQL_TOKEN"))
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return "", fmt.Errorf("cannot read the token: %w", err)
	}
	token, err := CleanToken(string(text))
	if err == nil && token == "" {
		err = fmt.Errorf("the token file %s is empty", file)
	}
	return token, err
}

// CleanToken takes the blanks off a token, and refuses one that a header cannot carry.
func CleanToken(token string) (string, error) {
	token = strings.TrimSpace(token)
	if strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", errors.New("a token must be one line of printable ASCII")
	}
	return token, nil
}
