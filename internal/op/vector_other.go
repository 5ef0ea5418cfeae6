//go:build !amd64 || race || purego

package op

func vectorize(*table) {}

func vectorizeWidening(*table) {}
