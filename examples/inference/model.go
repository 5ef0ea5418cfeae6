package main

import (
	ga "github.com/gpuarray/gpuarray"
)

var classes = []struct {
	name string
	rgb  [3]float32
}{
	{"black", [3]float32{0, 0, 0}}, {"gray", [3]float32{0.5, 0.5, 0.5}}, {"white", [3]float32{1, 1, 1}},
	{"red", [3]float32{0.85, 0.1, 0.1}}, {"orange", [3]float32{1, 0.55, 0.1}}, {"yellow", [3]float32{1, 0.9, 0.1}},
	{"green", [3]float32{0.15, 0.6, 0.15}}, {"blue", [3]float32{0.1, 0.25, 0.85}}, {"purple", [3]float32{0.5, 0.1, 0.6}},
	{"pink", [3]float32{1, 0.65, 0.75}}, {"brown", [3]float32{0.45, 0.28, 0.12}},
}

// A model is where a trained network would go. This one names a picture's mean colour.
type model struct {
	colours *ga.Array[float32] // a row for each class, normalised like the pictures
}

func newModel(dev *ga.Device) (model, error) {
	var data []float32
	for _, class := range classes {
		for c, level := range class.rgb {
			data = append(data, (level-channelMean[c])/channelDeviation[c])
		}
	}
	colours, err := ga.FromSlice(dev, data, ga.Shape{len(classes), 3})
	return model{colours}, err
}

// logits returns a score for each picture and class, given a batch of pictures, channels, rows and columns.
func (m model) logits(batch ga.View[float32]) ga.Expr[float32] {
	colour := ga.Mean(batch, 2, 3).Reshape(-1, 1, 3)
	return ga.Neg(ga.Sum(ga.Square(ga.Sub(colour, m.colours)), 2))
}

func (m model) Close() error { return m.colours.Close() }
