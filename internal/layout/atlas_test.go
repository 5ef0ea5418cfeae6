package layout

import (
	"math/rand/v2"
	"testing"
)

func TestAnAtlasMissesNoOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for row := range 24 {
		var atlas Atlas[int]
		atlas.SetRow(row)
		windows := make([]Layout, 60)
		for i := range windows {
			windows[i] = Layout{[]int{random.IntN(5), 1 + random.IntN(3)}, []int{12 * (random.IntN(3) - 1), random.IntN(5) - 2}, 60 + random.IntN(60)}
			atlas.Add(windows[i], i)
		}
		for _, l := range windows {
			visited := map[int]bool{}
			atlas.Visit(l, func(i int) bool { visited[i] = true; return true })
			for i, other := range windows {
				if Overlap(l, other) && !visited[i] {
					t.Fatalf("with rows of %d, %v misses %v", row, l, other)
				}
			}
		}
	}
}

func TestAnAtlasVisitsFewOfManyTiles(t *testing.T) {
	const n = 1024
	for _, tile := range [][]int{{1, n}, {n, 1}, {32, 32}} {
		var atlas Atlas[int]
		atlas.SetRow(n)
		at := func(i int) Layout {
			across := n / tile[1]
			return Layout{tile, []int{n, 1}, i/across*tile[0]*n + i%across*tile[1]}
		}
		for i := range n {
			atlas.Add(at(i), i)
		}
		visits := 0
		for i := range n {
			atlas.Visit(at(i), func(int) bool { visits++; return true })
		}
		if want := n * min(tile[0], tile[1]); visits > want {
			t.Errorf("tiles of %v took %d visits, want at most %d", tile, visits, want)
		}
	}
}
