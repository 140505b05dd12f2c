package sandbox

import (
	"context"
	"fmt"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

// A hostFunction is given the arguments of a guest's call. It ends the guest with abort.
type hostFunction func(g *guest, args []uint64)

const hostModule = "moteql"

var hostFunctions = map[string]struct {
	params []api.ValueType
	call   hostFunction
}{
	"next_row": {nil, func(g *guest, _ []uint64) { g.nextRow() }},
	"fail": {[]api.ValueType{api.ValueTypeI32, api.ValueTypeI32}, func(g *guest, args []uint64) {
		g.abort(fmt.Errorf("%s", printable(g.bytes(args[0], args[1]))))
	}},
}

// callerKey finds the guest in the context of a call, as all guests of a program share its imports.
type callerKey struct{}

func (p *program) provideImports(ctx context.Context) error {
	// Only the signatures of wazero's WASI are used: its functions keep state that could not be saved.
	wasi, err := wasi_snapshot_preview1.NewBuilder(p.runtime).Compile(ctx)
	if err != nil {
		return err
	}
	standard, builders := wasi.ExportedFunctions(), map[string]wazero.HostModuleBuilder{}
	for _, f := range p.module.ImportedFunctions() {
		from, name, _ := f.Import()
		var given signature
		var call hostFunction
		if own, ok := hostFunctions[name]; ok && from == hostModule {
			given, call = signature{name, own.params, nil}, own.call
		} else if known := standard[name]; known != nil && from == wasi_snapshot_preview1.ModuleName {
			given, call = signature{name, known.ParamTypes(), known.ResultTypes()}, wasiFunction(name)
		} else {
			return fmt.Errorf("it imports %.80q from %.80q, which a transformer is not given", name, from)
		}
		if !given.fits(f) {
			return fmt.Errorf("it imports %s with another type than %s", name, given)
		} else if builders[from] == nil {
			builders[from] = p.runtime.NewHostModuleBuilder(from)
		}
		serve := api.GoFunc(func(ctx context.Context, stack []uint64) { call(ctx.Value(callerKey{}).(*guest), stack) })
		builders[from].NewFunctionBuilder().WithGoFunction(serve, given.params, given.results).Export(name)
	}
	for _, builder := range builders {
		if _, err := builder.Instantiate(ctx); err != nil {
			return err
		}
	}
	return nil
}
