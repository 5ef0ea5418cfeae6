package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	ga "github.com/gpuarray/gpuarray"
)

// readWords reads the text format of GloVe, word2vec and fastText: on each line, a word and then its vector.
func readWords(r io.Reader) (words []string, vectors []float32, err error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, 1<<20)
	for line := 1; lines.Scan(); line++ {
		// A word may hold other kinds of space.
		fields := strings.FieldsFunc(lines.Text(), func(c rune) bool { return c == ' ' || c == '\t' })
		if len(fields) == 0 || line == 1 && len(fields) == 2 { // some files begin with their shape
			continue
		}
		if n := len(fields) - 1; n == 0 {
			return nil, nil, fmt.Errorf("line %d has a word and no numbers", line)
		} else if len(words) > 0 && n != len(vectors)/len(words) {
			return nil, nil, fmt.Errorf("line %d has %d numbers, but those before it have %d", line, n, len(vectors)/len(words))
		}
		words = append(words, strings.Clone(fields[0]))
		for _, field := range fields[1:] {
			v, err := strconv.ParseFloat(field, 32)
			if err != nil {
				return nil, nil, fmt.Errorf("line %d: %q is not a float32", line, field)
			}
			vectors = append(vectors, float32(v))
		}
	}
	if lines.Err() == nil && len(words) == 0 {
		return nil, nil, errors.New("the file has no vectors")
	}
	return words, vectors, lines.Err()
}

// lookUp prints the k words of a file that are nearest to each of the queries.
func lookUp(dev *ga.Device, out io.Writer, file io.Reader, queries []string, k int) error {
	words, vectors, err := readWords(file)
	if err != nil {
		return err
	}
	dimensions := len(vectors) / len(words)
	x, err := newIndex(dev, len(words), dimensions)
	if err != nil {
		return err
	}
	defer x.Close()
	ids := make([]int32, len(words))
	for i := range ids {
		ids[i] = int32(i)
	}
	if err := x.update(ids, vectors); err != nil {
		return err
	}

	for _, query := range queries {
		id := slices.Index(words, query)
		if id < 0 {
			return fmt.Errorf("%q is not among the %d words", query, len(words))
		}
		matches, err := x.search(vectors[id*dimensions:][:dimensions], k)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "nearest to %s:\n", query)
		for _, m := range matches {
			fmt.Fprintf(out, "%7.3f %s\n", m.score, words[m.id])
		}
	}
	return nil
}
