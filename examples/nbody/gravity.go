package main

import "github.com/gpuarray/gpuarray/kernel"

//go:generate go tool gpuarray gen

const (
	tileSize  = 256  // bodies, and the threads of a group
	softening = 0.05 // keeps the force finite when two bodies meet
)

type body struct{ x, y, z, mass float32 }

// gravity has a thread for each row (x, y, z, mass) of bodies, and writes to that row of field the acceleration
// and the potential there. Every thread needs every body, so a group fetches them once for all its threads,
// a tile at a time.
//
//gpuarray:kernel
func gravity(t kernel.Thread, bodies kernel.In[float32], field kernel.Out[float32]) {
	tile := kernel.Shared[body](t, tileSize)
	i, n := t.Global(0), bodies.Dim(0)
	self := bodyAt(bodies, i)
	var ax, ay, az, potential float32

	// Threads past the last body stay in the loop, because the others need them to fetch and to meet.
	for first := 0; first < n; first += tileSize {
		tile[t.Local(0)] = bodyAt(bodies, first+t.Local(0))
		t.Barrier() // the tile is full

		// A GPU counts in int32 with half the instructions that an int takes.
		for j := range int32(tileSize) {
			other := tile[j]
			dx, dy, dz := other.x-self.x, other.y-self.y, other.z-self.z
			inverse := kernel.Rsqrt(softening*softening + dx*dx + dy*dy + dz*dz)
			depth := other.mass * inverse
			pull := depth * inverse * inverse
			ax += pull * dx
			ay += pull * dy
			az += pull * dz
			potential -= depth
		}
		t.Barrier() // nobody reads it any more
	}

	if i < n {
		field.Set(4*i, ax)
		field.Set(4*i+1, ay)
		field.Set(4*i+2, az)
		field.Set(4*i+3, potential+self.mass*(1/softening)) // the loop counted the body itself
	}
}

// bodyAt pads the bodies with some that have no mass, so that all tiles are whole.
func bodyAt(bodies kernel.In[float32], i int) body {
	if i >= bodies.Dim(0) {
		return body{}
	}
	return body{bodies.At(4 * i), bodies.At(4*i + 1), bodies.At(4*i + 2), bodies.At(4*i + 3)}
}
