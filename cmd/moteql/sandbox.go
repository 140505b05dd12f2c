package main

import _ "github.com/moteql/moteql/wasm" // for transformers
