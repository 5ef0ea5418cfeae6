//go:build opencl

package testdev

func init() { names = append(names, "opencl") }
