package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/moteql/moteql/internal/sandbox/internal/meter"
)

// A program implements transformer.Program.
type program struct {
	runtime wazero.Runtime
	module  wazero.CompiledModule
	globals []string

	// initial is the memory of an instance that has not run, without the zeros at its end.
	initial     []byte
	noteInitial sync.Once
}

const (
	memoryExport     = "memory"
	initializeExport = "_initialize"
	bufferExport     = "moteql_buffer"
	startExport      = "moteql_start"
	transformExport  = "moteql_transform"
)

// A signature is a function's name and type.
type signature struct {
	name            string
	params, results []api.ValueType
}

var (
	i32 = []api.ValueType{api.ValueTypeI32}
	i64 = []api.ValueType{api.ValueTypeI64}

	exports = []signature{{bufferExport, i32, i32}, {startExport, nil, nil}, {transformExport, nil, i64}, {initializeExport, nil, nil}}
)

func (s signature) fits(f api.FunctionDefinition) bool {
	return slices.Equal(s.params, f.ParamTypes()) && slices.Equal(s.results, f.ResultTypes())
}

func (s signature) String() string {
	list := func(types []api.ValueType) string {
		var names []string
		for _, t := range types {
			names = append(names, api.ValueTypeName(t))
		}
		return strings.Join(names, ", ")
	}
	return strings.TrimSpace(s.name + "(" + list(s.params) + ") " + list(s.results))
}

func compile(code []byte) (_ *program, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it does not compile: %v", cause)
		}
	}()
	metered, err := meter.Rewrite(code)
	if err != nil {
		return nil, err
	}
	ctx := context.Background()
	p := &program{runtime: wazero.NewRuntime(ctx), globals: metered.Globals}
	// It is compiled in this goroutine alone: a panic in one of wazero's workers would end the process.
	if p.module, err = p.runtime.CompileModule(ctx, metered.Code); err != nil {
		return nil, fmt.Errorf("it does not compile: %w", err)
	} else if err := p.checkExports(); err != nil {
		return nil, fmt.Errorf("%w\nhint: in Go, use the package guest, and build with GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared", err)
	}
	return p, p.provideImports(ctx)
}

func (p *program) checkExports() error {
	has := p.module.ExportedFunctions()
	if has["_start"] != nil && has[initializeExport] == nil {
		return errors.New("it is built as a command, not as a library")
	}
	for _, want := range exports {
		if f := has[want.name]; f == nil && want.name != initializeExport || f != nil && !want.fits(f) {
			return fmt.Errorf("it does not export %s", want)
		}
	}
	if p.module.ExportedMemories()[memoryExport] == nil {
		return errors.New("it does not export its memory")
	}
	return nil
}
