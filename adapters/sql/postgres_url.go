package sql

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/moteql/moteql/internal/connector"
)

var (
	parameters = []string{"application_name", "channel_binding", "options", "require_auth", "search_path", "sslmode", "sslnegotiation", "target_session_attrs"}
	// replaced has the options that stand for other parameters. A file named in a URL would escape the checks of a path.
	replaced = map[string]string{
		"user": "username", "password": "password_env or password_file", "passfile": "password_file", "connect_timeout": "timeout",
		"sslrootcert": "tls_ca", "sslcert": "tls_cert", "sslkey": "tls_key", "sslpassword": "tls_key, with a key that is not encrypted",
	}
)

func parseURL(text string) (*url.URL, error) {
	malformed := errors.New("must be a URL with one host, such as 'postgres://host:5432/name'")
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" || u.Hostname() == "" || strings.ContainsAny(u.Host, ",%") || u.Fragment != "" {
		return nil, malformed
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, malformed
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if option, ok := replaced[name]; ok {
			return nil, fmt.Errorf("must be without the parameter %s: use the option %s", name, option)
		} else if !slices.Contains(parameters, name) {
			return nil, errors.New("must be without parameters other than " + strings.Join(parameters, ", "))
		}
	}
	return u, nil
}

func isURL(value string) error {
	_, err := parseURL(value)
	return err
}

// configOf gives pgx a URL made afresh, which it cannot read otherwise than parseURL did. That overrides the password
// and key that pgx would take from the environment and the home folder, and show to whatever host a statement names.
func configOf(u *url.URL, c connector.Config) (*pgconn.Config, error) {
	query, mode := u.Query(), "prefer"
	if c.Has("tls_ca") || c.Has("tls_cert") {
		mode = "verify-full"
	}
	for name, value := range map[string]string{
		"sslmode": cmp.Or(query.Get("sslmode"), mode), "sslrootcert": c.Get("tls_ca"), "sslcert": c.Get("tls_cert"), "sslkey": c.Get("tls_key"),
		"passfile": "", "port": cmp.Or(u.Port(), "5432"), "user": cmp.Or(c.Get("username"), u.User.Username()), "dbname": strings.TrimPrefix(u.Path, "/"),
		"application_name": cmp.Or(query.Get("application_name"), "moteql"), "client_encoding": "UTF8", "timezone": "UTC",
	} {
		query.Set(name, value)
	}
	config, err := pgconn.ParseConfig("postgres://" + u.Host + "/?" + strings.ReplaceAll(query.Encode(), "+", "%20"))
	if bad, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		bad.ConnString = "url"
	}
	if err != nil {
		return nil, err
	}
	password, _ := u.User.Password()
	config.Password = cmp.Or(c.Get("password"), password)
	return config, nil
}
