//go:build cuda

package testdev

func init() { names = append(names, "cuda") }
