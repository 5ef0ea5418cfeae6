// Package pages gets host memory from the operating system, outside Go's heap, and says how much there is.
package pages

import (
	"os"
	"sync"
	"unsafe"
)

// Size is the size of a page in bytes.
var Size = os.Getpagesize()

// Address returns where b starts.
func Address(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }

// At returns the size bytes at an address outside Go's heap, or in a pinned part of it.
func At(address uintptr, size int) []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size)
}

// OnHeap returns size zero bytes of Go's own memory that start at a page.
func OnHeap(size int) []byte {
	b := make([]byte, size+Size)
	return b[-Address(b)%uintptr(Size):][:size:size]
}

// Usable returns the bytes of host memory that arrays may take: three quarters of what the process can have.
// Go cannot recover from running out, so it is the library that has to refuse.
var Usable = sync.OnceValue(func() int {
	const unknown = 2 << 30
	total := physical()
	if total == 0 {
		total = unknown
	}
	return int(min(total/4*3, uint64(^uint(0)>>2)))
})
