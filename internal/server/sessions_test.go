package server

import (
	"testing"
	"time"

	"github.com/moteql/moteql/internal/engine"
)

func TestSessionsAreBoundedAndExpire(t *testing.T) {
	e, err := engine.Open("", engine.Options{})
	check(t, err)
	defer func() { check(t, e.Close()) }()
	all := newSessions()
	idle, err := all.add(e.NewSession(), false)
	check(t, err)
	var done func()
	for range maxSessions {
		id, err := all.add(e.NewSession(), false)
		check(t, err)
		_, done, err = all.use(id)
		check(t, err)
	}
	if _, _, err := all.use(idle); err != errGone {
		t.Errorf("the idle session did not make room: %v", err)
	}
	if _, err := all.add(e.NewSession(), false); err != errFull {
		t.Errorf("with all in use: %v", err)
	}
	done()
	if all.expire(time.Now()); all.count() != maxSessions {
		t.Errorf("%d sessions are left at once", all.count())
	}
	if all.expire(time.Now().Add(sessionTime + time.Second)); all.count() != maxSessions-1 {
		t.Errorf("%d sessions are left later", all.count())
	}
}
