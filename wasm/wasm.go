// Package wasm lets a program that embeds MoteQL run transformers. It links wazero, a WebAssembly runtime:
//
//	import _ "github.com/moteql/moteql/wasm"
package wasm

import _ "github.com/moteql/moteql/internal/sandbox" // it registers itself
