package guest

import (
	"errors"
	"slices"
	"unsafe"
)

// buffer has the host's message.
var buffer []byte

//go:wasmimport moteql next_row
func nextRow()

//go:wasmimport moteql fail
func fail(message string)

func check(err error) {
	if err != nil {
		fail(err.Error())
	}
}

//go:wasmexport moteql_buffer
func reserve(size uint32) unsafe.Pointer {
	buffer = slices.Grow(buffer[:0], int(size))[:size]
	return unsafe.Pointer(unsafe.SliceData(buffer))
}

//go:wasmexport moteql_start
func start() {
	if registered == nil {
		check(errors.New("it does not call guest.Register from an init function"))
	}
	check(registered.Start(buffer))
}

//go:wasmexport moteql_transform
func transform() uint64 {
	reply, err := registered.Transform(buffer, nextRow)
	check(err)
	clear(buffer) // so that it takes no room in a checkpoint
	return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(reply))))<<32 | uint64(len(reply))
}
