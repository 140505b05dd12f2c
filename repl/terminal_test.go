//go:build unix

package repl

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/moteql/moteql"
	"github.com/moteql/moteql/internal/draw/glyph"
)

const asShell = "MOTEQL_TEST_AS_SHELL"

// TestMain lets the tests start this program again as a shell, with a function
// slow(x) that makes a query last until it is stopped.
func TestMain(m *testing.M) {
	if os.Getenv(asShell) == "" {
		os.Exit(m.Run())
	}
	db, opening := moteql.Open("")
	console, err := New(os.Stdin, os.Stdout, os.Stderr, "")
	if err = errors.Join(opening, err); err == nil {
		err = moteql.RegisterScalar(db, "slow", func(x int64) (int64, error) { time.Sleep(5 * time.Millisecond); return x, nil })
	}
	if err == nil {
		err = errors.Join(console.Interact(context.Background(), db.NewSession()), db.Close())
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// A terminal runs a shell in a pseudo-terminal, and plays its output on a screen
// that keeps all that has scrolled off it.
type terminal struct {
	t             *testing.T
	process       *exec.Cmd
	pty           *os.File
	width, height int

	mu          sync.Mutex
	lines       [][]string // of cells; the second of a wide character is ""
	row, column int
	coloured    bool
}

func startShell(t *testing.T, dir string, width, height int, env ...string) *terminal {
	t.Helper()
	program, err := os.Executable()
	check(t, err)
	term := &terminal{t: t, process: exec.Command(program), width: width, height: height, lines: [][]string{nil}}
	term.process.Dir = dir
	term.process.Env = append([]string{asShell + "=1", "HOME=" + dir, "TERM=xterm", "GORACE=atexit_sleep_ms=0"}, env...)
	term.pty, err = pty.StartWithSize(term.process, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
	check(t, err)
	go term.play(bufio.NewReader(term.pty))
	t.Cleanup(func() {
		if term.process.ProcessState == nil {
			term.leave("\x03\x04")
		}
		check(t, term.pty.Close())
	})
	term.await("")
	return term
}

func (term *terminal) play(out *bufio.Reader) {
	for {
		r, _, err := out.ReadRune()
		code := ""
		for r == '\x1b' && err == nil && (len(code) < 2 || code[len(code)-1] < '@') {
			var c byte
			c, err = out.ReadByte()
			code += string(c)
		}
		if err != nil {
			return
		}
		term.mu.Lock()
		if code != "" {
			term.obey(code)
		} else {
			term.put(r)
		}
		term.mu.Unlock()
	}
}

func (term *terminal) put(r rune) {
	cells := glyph.Width(string(r))
	if r == '\r' || term.column+cells > term.width {
		if term.column = 0; r != '\r' {
			term.put('\n')
		}
	}
	if r == '\n' {
		if term.row++; term.row == len(term.lines) {
			term.lines = append(term.lines, nil)
		}
	}
	line := &term.lines[term.row]
	for _, cell := range []string{string(r), ""}[:cells] {
		for len(*line) <= term.column {
			*line = append(*line, " ")
		}
		(*line)[term.column] = cell
		term.column++
	}
}

func (term *terminal) obey(code string) {
	n, _ := strconv.Atoi(code[1 : len(code)-1])
	switch code[len(code)-1] {
	case 'A':
		term.row = max(term.row-n, len(term.lines)-term.height, 0)
	case 'C':
		term.column += n
	case 'm':
		term.coloured = true
	case 'H':
		term.lines, term.row, term.column = [][]string{nil}, 0, 0
	case 'J':
		clear(term.lines[term.row+1:])
		fallthrough
	case 'K':
		term.lines[term.row] = term.lines[term.row][:min(term.column, len(term.lines[term.row]))]
	}
}

// screen marks the cursor with ▏.
func (term *terminal) screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	var out strings.Builder
	for row, line := range term.lines {
		if row == term.row {
			line = slices.Insert(slices.Clone(line), min(term.column, len(line)), "▏")
		}
		out.WriteString(strings.TrimRight(strings.Join(line, ""), " ") + "\n")
	}
	return strings.TrimRight(out.String(), "\n")
}

func (term *terminal) press(keys string) {
	term.t.Helper()
	_, err := term.pty.WriteString(keys)
	check(term.t, err)
}

// see waits for the screen to match a pattern. The deadline only ends a test that has failed.
func (term *terminal) see(pattern string) {
	term.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(time.Minute); !wanted.MatchString(term.screen()); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			term.t.Fatalf("the screen does not match %q:\n%s", pattern, term.screen())
		}
	}
}

// ends waits for the screen to end with text.
func (term *terminal) ends(text string) {
	term.t.Helper()
	term.see(regexp.QuoteMeta(text) + `\z`)
}

// await waits for text and a fresh prompt after it.
func (term *terminal) await(text string) {
	term.t.Helper()
	term.ends(text + "\nmoteql> ▏")
}

// enter clears the screen, runs an entry, and returns what that printed.
func (term *terminal) enter(entry string) string {
	term.t.Helper()
	term.press("\x0c")
	term.see(`\Amoteql> ▏\z`)
	term.press(entry + "\r")
	term.await("")
	_, printed, _ := strings.Cut(strings.TrimSuffix(term.screen(), "moteql> ▏"), "\n")
	return printed
}

func (term *terminal) expect(entry string, parts ...string) {
	term.t.Helper()
	printed := term.enter(entry)
	for _, part := range parts {
		if !strings.Contains(printed, part) {
			term.t.Errorf("%s printed no %q:\n%s", entry, part, printed)
		}
	}
}

func (term *terminal) leave(keys string) {
	term.t.Helper()
	term.press(keys)
	defer time.AfterFunc(time.Minute, func() { _ = term.process.Process.Kill() }).Stop()
	if err := term.process.Wait(); err != nil {
		term.t.Errorf("the shell ended with %v:\n%s", err, term.screen())
	}
}
