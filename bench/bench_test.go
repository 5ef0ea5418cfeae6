package main

import (
	"regexp"
	"strings"
	"testing"
)

// The strict device stands in for a GPU, so that the twins run too.
func TestEveryWorkloadRunsAndIsRight(t *testing.T) {
	const side = 256
	data := randomData(side*side + 1)
	r := &report{settings: settings{devices: []string{"strict"}, side: side}, seconds: map[cell]float64{}, bandwidth: map[string]float64{}}
	r.workloads = workloads(side, false)
	for i := range r.workloads {
		r.workloads[i].Calls = 1
	}
	if err := timeOurs(r, "strict", data); err != nil {
		t.Fatal(err)
	}
	if len(r.seconds) != len(r.workloads) {
		t.Errorf("got %d times for %d workloads: two have one name", len(r.seconds), len(r.workloads))
	}
}

func TestTheGoPeersRunAndAreRight(t *testing.T) {
	r, err := run(settings{devices: []string{"cpu"}, side: 256, only: regexp.MustCompile("")})
	if err != nil {
		t.Fatal(err)
	}
	if !regexp.MustCompile(`\| transpose( \| [\d.]+){5} \|`).MatchString(r.String()) {
		t.Errorf("the transpose lacks three times and two ratios:\n%s", r)
	}
}

func TestAWrongResultIsCaught(t *testing.T) {
	data := randomData(256*256 + 1)
	for _, w := range workloads(256, false) {
		if formulas[w.Formula].exact != nil && w.check(data, result{[]int{1}, func(int) float64 { return -1e3 }}, 1) == nil {
			t.Errorf("%s passes with any result", w.Name)
		}
	}
}

func TestRatiosAreToTheBestPeerAndTheLimit(t *testing.T) {
	r := &report{
		settings: settings{devices: []string{"cuda", "opencl"}, peers: []string{"a", "b", "c"}}, workloads: workloads(1<<14, false)[:1],
		seconds:   map[cell]float64{{"axpy", "cuda"}: 1e-3, {"axpy", "opencl"}: 1.5e-3, {"axpy", "b"}: 4e-3, {"axpy", "c"}: 2e-3},
		bandwidth: map[string]float64{"cuda": 12 << 28 / 0.8e-3},
	}
	if want := "| axpy |  | 4.00 | 2.00 | 1.00 | 1.50 | 0.50 | 1.25 | 1.50 |"; !strings.Contains(r.String(), want) {
		t.Errorf("got\n%s\nwant the row %s", r, want)
	}
}
