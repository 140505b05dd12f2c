package edit

import (
	"bufio"
	"io"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/chzyer/readline"
)

// Keys that readline lacks travel through it as Unicode's noncharacters.
const (
	keyPaste rune = 0xFDD0 + iota
	keyNewline
	keyDelete
)

func isOwnKey(key rune) bool { return key >= keyPaste && key <= keyDelete }

const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

// sequences are those that readline misreads. It takes Delete for Ctrl-D, which
// would leave the shell on an empty line.
var sequences = map[string]string{
	"\x1b[3~":   string(keyDelete),
	"\x1b\r":    string(keyNewline),
	"\x1b[1~":   string(rune(readline.CharLineStart)),
	"\x1b[4~":   string(rune(readline.CharLineEnd)),
	"\x1b[1;5D": "\x1bb",
	"\x1b[1;5C": "\x1bf",
}

// A keyboard gives readline one key at a time. Pasted text is a single key, so
// that its tabs complete nothing and its newlines run nothing.
type keyboard struct {
	in     *bufio.Reader
	pasted chan string
	prompt atomic.Int64 // when it was shown, in Unix nanoseconds
}

func newKeyboard(in io.Reader) *keyboard {
	return &keyboard{in: bufio.NewReader(in), pasted: make(chan string, 1)}
}

func (k *keyboard) prompted() { k.prompt.Store(time.Now().UnixNano()) }

func (k *keyboard) Read(p []byte) (int, error) {
	for {
		if key, err := k.next(); key != "" || err != nil {
			return copy(p, key), err
		}
	}
}

func (k *keyboard) next() (string, error) {
	first, err := k.in.Peek(1)
	if err != nil {
		return "", err
	}
	if first[0] == readline.CharEsc {
		if k.skip(pasteStart) {
			return string(keyPaste), k.readPaste()
		}
		for sequence, key := range sequences {
			if k.skip(sequence) {
				return key, nil
			}
		}
	}
	r, _, err := k.in.ReadRune()
	switch {
	// A Ctrl-D that was typed during a query arrives as NUL at the next prompt.
	// Any later NUL is Ctrl-Space, which readline would take for the end of input.
	case r == 0 && time.Since(time.Unix(0, k.prompt.Load())) < 100*time.Millisecond:
		return string(rune(readline.CharDelete)), err
	case r == 0:
		return "", err
	case isOwnKey(r):
		r = utf8.RuneError
	}
	return string(r), err
}

// skip passes over sequence if it has arrived.
func (k *keyboard) skip(sequence string) bool {
	next, _ := k.in.Peek(min(len(sequence), k.in.Buffered()))
	if string(next) != sequence {
		return false
	}
	_, err := k.in.Discard(len(sequence))
	return err == nil
}

func (k *keyboard) readPaste() error {
	var text strings.Builder
	for !strings.HasSuffix(text.String(), pasteEnd) {
		part, err := k.in.ReadString('~')
		if err != nil {
			return err
		}
		text.WriteString(part)
	}
	k.pasted <- strings.NewReplacer(pasteEnd, "", "\r\n", "\n", "\r", "\n").Replace(text.String())
	return nil
}
