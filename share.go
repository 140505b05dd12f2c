package moteql

import (
	"errors"
	"os"
	"slices"
	"sync"

	"github.com/moteql/moteql/internal/engine"
)

// sharedEngine serves every DB of this process on one directory, which only one engine can hold.
type sharedEngine struct {
	*engine.Engine
	dir   os.FileInfo // nil in memory
	users int
}

// engines lists those with a directory. Its lock is held while one opens or
// closes, so that Open never meets a directory that is half given up.
var engines struct {
	sync.Mutex
	open []*sharedEngine
}

func acquireEngine(dir string) (*sharedEngine, error) {
	if dir == "" || dir == ":memory:" {
		e, err := engine.Open("", engine.Options{})
		return &sharedEngine{Engine: e}, err
	}
	engines.Lock()
	defer engines.Unlock()
	if info, err := os.Stat(dir); err == nil {
		for _, shared := range engines.open {
			if os.SameFile(shared.dir, info) {
				shared.users++
				return shared, nil
			}
		}
	}
	e, err := engine.Open(dir, engine.Options{})
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	shared := &sharedEngine{Engine: e, dir: info, users: 1}
	engines.open = append(engines.open, shared)
	return shared, nil
}

func (e *sharedEngine) release() error {
	if e.dir == nil {
		return e.Close()
	}
	engines.Lock()
	defer engines.Unlock()
	if e.users--; e.users > 0 {
		return nil
	}
	engines.open = slices.DeleteFunc(engines.open, func(other *sharedEngine) bool { return other == e })
	return e.Close()
}
