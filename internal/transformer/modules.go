package transformer

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"
)

// MaxModuleBytes bounds a module's code.
const MaxModuleBytes = 32 << 20

// Module is WebAssembly code, which must not change, with its SHA-256 in hex.
type Module struct {
	Hash string
	Code []byte
}

// NewModule hashes some code.
func NewModule(code []byte) (Module, error) {
	if len(code) > MaxModuleBytes {
		return Module{}, fmt.Errorf("the module is larger than the limit of %d MiB", MaxModuleBytes>>20)
	}
	sum := sha256.Sum256(code)
	return Module{hex.EncodeToString(sum[:]), code}, nil
}

// A Library is the modules that one database has. Any plan in the process can run those of any
// library: a hash says all about a module, and so plans need carry nothing else. The zero Library is empty.
type Library struct{ code map[string][]byte }

var (
	mu        sync.Mutex // guards all libraries
	libraries = map[*Library]bool{}
)

// Add keeps a module until Remove or Close.
func (l *Library) Add(m Module) {
	mu.Lock()
	defer mu.Unlock()
	if l.code == nil {
		l.code, libraries[l] = map[string][]byte{}, true
	}
	l.code[m.Hash] = m.Code
}

// Code returns that of one of the library's modules.
func (l *Library) Code(hash string) ([]byte, bool) {
	mu.Lock()
	defer mu.Unlock()
	code, ok := l.code[hash]
	return code, ok
}

// Remove does not disturb the operators that run the module already.
func (l *Library) Remove(hash string) {
	mu.Lock()
	defer mu.Unlock()
	delete(l.code, hash)
}

// Close removes all modules.
func (l *Library) Close() {
	mu.Lock()
	defer mu.Unlock()
	l.code = nil
	delete(libraries, l)
}

// Find looks for a module in all libraries.
func Find(hash string) (Module, error) {
	mu.Lock()
	defer mu.Unlock()
	for l := range libraries {
		if code, ok := l.code[hash]; ok {
			return Module{hash, code}, nil
		}
	}
	return Module{}, fmt.Errorf("this process does not have its module, %.12s", hash)
}
