package email

import (
	"cmp"
	"encoding/base64"
	"fmt"
	netmail "net/mail"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/wneessen/go-mail"

	"github.com/moteql/moteql/adapters/internal/outgoing"
	"github.com/moteql/moteql/internal/connector"
)

// maxSubject, in characters, keeps the header's line within SMTP's limit.
const maxSubject = 200

// composer turns rows into mails.
type composer struct {
	name, from, domain string
	to                 []string
	subject, body      *outgoing.Template // nil for the default
}

func newComposer(c connector.Config, username string) (*composer, error) {
	m := &composer{name: c.Name, from: c.Get("from"), to: c.Options["to"]}
	if m.from == "" && isAddress(username) == nil {
		m.from = username
	} else if m.from == "" {
		host, _ := os.Hostname()
		m.from = "moteql@" + cmp.Or(host, "localhost")
	}
	from, err := netmail.ParseAddress(m.from)
	if err != nil {
		return nil, fmt.Errorf("cannot send from %s: %w\nhint: set the option from", m.from, err)
	}
	m.domain = from.Address[strings.LastIndex(from.Address, "@")+1:]
	if strings.ContainsFunc(m.domain, func(r rune) bool { return r > unicode.MaxASCII }) {
		m.domain = "moteql.invalid"
	}
	if c.Has("subject") {
		m.subject, err = outgoing.Parse(c.Get("subject"))
	}
	if c.Has("body") && err == nil {
		m.body, err = outgoing.Parse(c.Get("body"))
	}
	return m, err
}

func asIs(value string) string { return value }

// compose makes a mail of the first n rows.
func (m *composer) compose(rows connector.Rows, n int) (*mail.Msg, error) {
	subject, texts := m.name, make([]string, n)
	var err error
	if m.subject != nil {
		if subject, err = m.subject.Fill(rows, 0, asIs); err != nil {
			return nil, err
		}
	}
	for row := range n {
		if texts[row], err = m.text(rows, row); err != nil {
			return nil, err
		}
	}
	body := strings.Join(texts, "\n")
	if len(body) > connector.MaxMessage {
		return nil, &connector.Refusal{Cause: "the mail is longer than the limit of 16 MiB"}
	}
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	message.Subject(headerText(subject))
	message.SetMessageIDWithValue(outgoing.Key(rows.IDs[:n]) + "@" + m.domain)
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(mail.TypeTextPlain, strings.ToValidUTF8(body, "\uFFFD"))
	return message, cmp.Or(message.From(m.from), message.To(m.to...))
}

func (m *composer) text(rows connector.Rows, row int) (string, error) {
	if m.body != nil {
		text, err := m.body.Fill(rows, row, asIs)
		return strings.TrimSuffix(text, "\n") + "\n", err
	}
	var out strings.Builder
	for i, f := range rows.Schema {
		out.WriteString(indented.Replace(f.Name+": "+outgoing.Text(rows, i, row)) + "\n")
	}
	return out.String(), nil
}

// indented keeps a value's further lines from passing for columns.
var indented = strings.NewReplacer("\r\n", "\n  ", "\n", "\n  ", "\r", "\n  ")

// headerText makes one short line of a text.
func headerText(text string) string {
	line := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsControl(r) || unicode.IsSpace(r) }), " ")
	letters := []rune(line)
	if len(letters) > maxSubject {
		letters = append(letters[:maxSubject-1], '…')
	}
	if !strings.Contains(line, "=?") {
		return string(letters)
	}
	// go-mail passes ASCII on as it is, and a reader would decode what looks like an encoded word.
	var words []string
	for part := range slices.Chunk(letters, 11) {
		words = append(words, "=?UTF-8?b?"+base64.StdEncoding.EncodeToString([]byte(string(part)))+"?=")
	}
	return strings.Join(words, " ")
}
