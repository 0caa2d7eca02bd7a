//go:build !linux

package raw

import "unsafe"

func prefer(unsafe.Pointer, uintptr) {}
