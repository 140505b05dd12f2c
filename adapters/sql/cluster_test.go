//go:build unix

package sql

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/moteql/moteql/adapters/internal/outgoing/sinktest"
)

// cluster is a PostgreSQL of the test's own, on loopback.
type cluster struct {
	programs, folder, address, cert, key string
	owner                                *syscall.Credential
	server                               *exec.Cmd
	conn                                 *pgconn.PgConn
}

func newCluster(t testing.TB) *cluster {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if path, err := exec.LookPath("initdb"); err == nil {
		found = append(found, path)
	}
	if len(found) == 0 {
		sinktest.Lacking(t, "PostgreSQL's initdb is not installed")
	}
	// Another user cannot enter the test's own folder.
	folder, err := os.MkdirTemp("", "moteql-postgres")
	sinktest.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	c := &cluster{programs: filepath.Dir(found[len(found)-1]), folder: folder}
	c.cert, c.key, _ = sinktest.Certificate(t, folder)
	password := filepath.Join(folder, "password")
	sinktest.Must(t, os.WriteFile(password, []byte("hunter2"), 0o600))
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		sinktest.Must(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		c.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		for _, path := range []string{folder, password, c.cert, c.key} {
			sinktest.Must(t, os.Chown(path, uid, gid))
		}
	}
	if out, err := c.command("initdb", "-D", "data", "-U", "mote", "-A", "scram-sha-256", "--pwfile", password, "-E", "UTF8", "--no-locale", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	sinktest.Must(t, err)
	c.address = free.Addr().String()
	sinktest.Must(t, free.Close())
	t.Cleanup(c.crash)
	c.start(t)
	return c
}

func (c *cluster) command(program string, arguments ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(c.programs, program), arguments...)
	command.Dir, command.SysProcAttr = c.folder, &syscall.SysProcAttr{Credential: c.owner}
	return command
}

// start gives the server settings under which a crash loses the latest commits.
func (c *cluster) start(t testing.TB) {
	host, port, _ := net.SplitHostPort(c.address)
	c.server = c.command("postgres", "-D", "data", "-h", host, "-p", port, "-k", "", "--shared_buffers=16MB", "--fsync=off",
		"--synchronous_commit=off", "--wal_writer_delay=10s", "--ssl=on", "--ssl_cert_file="+c.cert, "--ssl_key_file="+c.key)
	var log strings.Builder
	c.server.Stderr = &log
	sinktest.Must(t, c.server.Start())
	var err error
	for start := time.Now(); time.Since(start) < 30*time.Second; time.Sleep(20 * time.Millisecond) {
		if c.conn, err = pgconn.Connect(context.Background(), "postgres://mote:hunter2@"+c.address+"/postgres?timezone=UTC&connect_timeout=5"); err == nil {
			return
		}
	}
	c.crash()
	t.Fatalf("%v\n%s", err, &log)
}

// crash stops the server with no checkpoint.
func (c *cluster) crash() {
	if c.conn != nil {
		_ = c.conn.Close(context.Background())
	}
	if c.server.Process != nil {
		_ = c.server.Process.Signal(syscall.SIGQUIT)
		_ = c.server.Wait()
	}
}

func (c *cluster) place() place {
	settings := []string{fmt.Sprintf("url=postgres://%s/postgres", c.address), "username=mote", "password_file=" + filepath.Join(c.folder, "password")}
	return place{settings, func(t testing.TB, statement string) (rows []string) {
		t.Helper()
		results, err := c.conn.Exec(t.Context(), statement).ReadAll()
		sinktest.Must(t, err)
		for _, row := range results[0].Rows {
			values := make([]string, len(row))
			for i, value := range row {
				if values[i] = string(value); value == nil {
					values[i] = "NULL"
				}
			}
			rows = append(rows, strings.Join(values, "|"))
		}
		return rows
	}}
}
