// Package edit reads entries of several lines from a terminal.
//
// The readline library owns the text, the editing keys and the history with its
// search. It can show only one line, so it is told that there is no terminal,
// and this package draws the entry after each key. An entry is thus edited and
// recalled whole, with its own newlines.
package edit

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/chzyer/readline"
	"golang.org/x/term"
)

// ErrCleared is returned for an entry that the user gave up with Ctrl-C.
var ErrCleared = readline.ErrInterrupt

// Config describes an editor.
type Config struct {
	In  *os.File
	Out io.Writer
	// Size gives the terminal's columns and rows.
	Size func() (width, height int)
	// Prompt starts the first line and More the others. They are equally wide.
	Prompt, More string
	// Dumb terminals are not asked to mark pasted text.
	Dumb bool
	// History is oldest first.
	History []string
	// Ready reports whether Enter should end the entry, or else start a new line.
	Ready func(entry string) bool
	// Complete returns the end of before that is being completed, and what could replace it.
	Complete func(before, after string) (word string, candidates []string)
}

// Editor reads entries. While Read waits, the fields below config belong to
// readline's goroutine.
type Editor struct {
	config Config
	rl     *readline.Instance
	keys   *keyboard
	input  io.Closer
	cooked *term.State

	view     view
	entry    entry
	pending  func(entry) entry // what the current key does, where readline has no such key
	search   []rune
	under    []string // lines shown under the entry until the next key
	accepted bool
}

// New returns an editor, which must be closed.
func New(config Config) (*Editor, error) {
	e := &Editor{config: config, keys: newKeyboard(config.In)}
	e.view.config = &e.config
	input := readline.NewCancelableStdin(e.keys)
	e.input = input
	nothing := func() error { return nil }
	var err error
	e.rl, err = readline.NewEx(&readline.Config{
		Stdin:                  input,
		Stdout:                 io.Discard,
		Painter:                unpainted{},
		FuncIsTerminal:         func() bool { return false },
		FuncGetWidth:           func() int { return 80 },
		FuncOnWidthChanged:     func(func()) {},
		FuncMakeRaw:            nothing,
		FuncExitRaw:            nothing,
		HistoryLimit:           historyLimit + 1, // one is the entry being typed
		HistorySearchFold:      true,
		DisableAutoSaveHistory: true,
		FuncFilterInputRune:    func(key rune) (rune, bool) { return e.before(key), true },
		Listener:               readline.FuncListener(e.after),
	})
	if err != nil {
		return nil, err
	}
	for _, old := range config.History {
		err = errors.Join(err, e.rl.SaveHistory(old))
	}
	return e, err
}

type unpainted struct{}

func (unpainted) Paint(line []rune, _ int) []rune { return line }

// Close lets go of the terminal.
func (e *Editor) Close() error { return errors.Join(e.input.Close(), e.rl.Close()) }

// Read returns the next entry, or ErrCleared, or io.EOF after Ctrl-D, the end of
// input or the end of ctx.
func (e *Editor) Read(ctx context.Context) (string, error) {
	if err := e.enterRaw(); err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, func() { _ = e.input.Close() })() // it cannot fail
	e.entry, e.under, e.accepted = entry{}, nil, false
	e.keys.prompted()
	e.view.draw(e.entry, nil)
	text, err := e.rl.Readline()
	// When input ends, readline hands over what has been typed so far.
	if err == nil && !e.accepted {
		err = io.EOF
	}
	if err == io.EOF {
		e.view.leave(e.entry, "")
	}
	if restoring := e.leaveRaw(); err == nil {
		err = errors.Join(restoring, e.rl.SaveHistory(text))
	}
	return text, err
}

func (e *Editor) enterRaw() (err error) {
	if e.cooked, err = term.MakeRaw(int(e.config.In.Fd())); err == nil && !e.config.Dumb {
		e.view.print("\x1b[?2004h")
	}
	return err
}

func (e *Editor) leaveRaw() error {
	if !e.config.Dumb {
		e.view.print("\x1b[?2004l")
	}
	return term.Restore(int(e.config.In.Fd()), e.cooked)
}

// idle is a key that does nothing in readline, outside a search.
const idle = readline.CharBell

// before sees each key first, and returns the one that readline should act on.
func (e *Editor) before(key rune) rune {
	if key == 0 { // the end of input
		return key
	}
	e.under = nil
	if e.rl.Operation.IsSearchMode() && e.searches(key) {
		return key
	}
	switch key {
	case readline.CharEnter, readline.CharCtrlJ:
		if e.accepted = e.config.Ready(string(e.entry.text)); e.accepted {
			e.view.leave(e.entry, "")
			return key
		}
		e.rl.Terminal.KickRead() // it stops reading at Enter
		return e.insert("\n")
	case readline.CharInterrupt:
		e.view.leave(e.entry, "^C")
	case keyNewline:
		return e.insert("\n")
	case keyPaste:
		return e.insert(<-e.keys.pasted)
	case keyDelete:
		return e.do(entry.delete)
	case readline.CharTab:
		return e.do(e.complete)
	case readline.CharLineStart:
		return e.do(entry.home)
	case readline.CharLineEnd:
		return e.do(entry.end)
	case readline.CharPrev:
		if e.entry.home().cursor > 0 && !e.entry.recalled {
			return e.do(entry.up)
		}
	case readline.CharNext:
		if e.entry.end().cursor < len(e.entry.text) {
			return e.do(entry.down)
		}
	case readline.CharBckSearch, readline.CharFwdSearch:
		e.search = nil
	case readline.CharCtrlL:
		e.view.clearScreen()
		return idle
	case readline.CharCtrlZ:
		e.view.leave(e.entry, "^Z")
		if err := errors.Join(e.leaveRaw(), suspend(), e.enterRaw()); err != nil {
			e.under = []string{err.Error()}
		}
		return idle
	default:
		if !inserts(key) && !slices.Contains(editingKeys, key) {
			return idle
		}
	}
	return key
}

var editingKeys = []rune{
	readline.CharBackward, readline.CharForward, readline.CharBackspace, readline.CharCtrlH, readline.CharDelete,
	readline.CharKill, readline.CharCtrlU, readline.CharCtrlW, readline.CharCtrlY, readline.CharTranspose,
	readline.MetaBackward, readline.MetaForward, readline.MetaDelete, readline.MetaBackspace,
}

func inserts(key rune) bool { return key >= ' ' && key != readline.CharBackspace && !isOwnKey(key) }

// searches reports whether key belongs to the history search, and else ends the
// search at what it has found. Readline keeps its query private, so a copy is kept.
func (e *Editor) searches(key rune) bool {
	switch {
	case inserts(key):
		e.search = append(e.search, key)
	case key == readline.CharBackspace || key == readline.CharCtrlH:
		e.search = e.search[:max(len(e.search)-1, 0)]
	case key != readline.CharBckSearch && key != readline.CharFwdSearch && key != readline.CharBell:
		e.rl.Operation.ExitSearchMode(false)
		return false
	}
	return true
}

func (e *Editor) do(change func(entry) entry) rune {
	e.pending = change
	return idle
}

func (e *Editor) insert(text string) rune {
	return e.do(func(en entry) entry { return en.replace(0, text) })
}

// after sees the text once readline has acted on a key.
func (e *Editor) after(text []rune, cursor int, key rune) ([]rune, int, bool) {
	// After a key that ends the entry, Read has returned and its caller owns the editor.
	switch key {
	case 0, readline.CharEnter, readline.CharCtrlJ, readline.CharInterrupt:
		return nil, 0, false
	}
	if key == readline.CharDelete && len(text) == 0 && len(e.entry.text) == 0 {
		return nil, 0, false
	}
	e.entry = entry{text: text, cursor: cursor, recalled: key == readline.CharPrev || key == readline.CharNext}
	if e.pending != nil {
		e.entry, e.pending = e.pending(e.entry), nil
	}
	if e.rl.Operation.IsSearchMode() {
		e.under = []string{"search: " + string(e.search)}
	}
	e.view.draw(e.entry, e.under)
	return slices.Clone(e.entry.text), e.entry.cursor, true
}
