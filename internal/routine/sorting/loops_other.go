//go:build !amd64 || race || purego

package sorting

// With no assembly, these leave everything to their callers' loops. The race detector cannot see into assembly.

func (order[W]) quickKeys(_, _ []W) (n int, least, greatest W) { return 0, ^W(0), 0 }

func quickCells[W word](_ []W, _, _ W, _ uint) int { return 0 }

func quickDeal[T word | int64](_, _ []T, _ []uint16, _ *places) int { return 0 }
