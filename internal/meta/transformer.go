package meta

import "github.com/moteql/moteql/internal/algebra"

// Transformer is what CREATE TRANSFORMER defines.
type Transformer struct {
	algebra.Transform
	Labels []string // of each input, or ""
	Path   string   // that the module was read from
}

// Module is the code of one or more transformers.
type Module struct {
	Hash string
	Code []byte
}
