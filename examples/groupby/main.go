// Groupby filters a table, groups its rows by one column and sums another. With no file it makes up sales, with the
// columns store, customer, day and amount: 100 million rows on a GPU, and fewer on a CPU.
//
//	go run ./examples/groupby -by customer -where 'day >= 335' -where 'amount > 99.99'
//	go run ./examples/groupby -in orders.csv -by country -sum price -where 'status = paid'
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	ga "github.com/gpuarray/gpuarray"
	"github.com/gpuarray/gpuarray/examples/internal/example"
)

// secondQuarter is the filter for made-up sales, if none is given.
var secondQuarter = []string{"day >= 91", "day <= 181", "amount >= 10"}

func main() {
	var q query
	in := flag.String("in", "", "a CSV `file` whose first line names its columns")
	rows := flag.Int("rows", 0, "the `number` of rows to make up (default: to suit the device)")
	flag.StringVar(&q.by, "by", "store", "the `column` to group by")
	flag.StringVar(&q.sum, "sum", "amount", "the `column` to sum")
	flag.Func("where", "a `condition` such as 'day >= 90'; may be repeated", func(condition string) error {
		q.where = append(q.where, condition)
		return nil
	})
	flag.IntVar(&q.top, "top", 10, "the `number` of groups to print")
	flag.Parse()
	if *in == "" && q.where == nil {
		q.where = secondQuarter
	}
	example.Main(func(dev *ga.Device, out io.Writer) error {
		if flag.NArg() > 0 {
			return fmt.Errorf("unexpected argument %q: use -in for a file, and -where with quotes", flag.Arg(0))
		}
		return run(dev, out, *in, *rows, q)
	})
}

func run(dev *ga.Device, out io.Writer, path string, rows int, q query) error {
	if rows < 0 || q.top < 0 {
		return errors.New("-rows and -top cannot be negative")
	}
	t, err := load(dev, path, rows)
	if err != nil {
		return err
	}
	defer t.Close()
	return t.answer(out, q)
}

// load reads a file or, if the path is empty, makes up sales.
func load(dev *ga.Device, path string, rows int) (*table, error) {
	switch {
	case path != "":
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return readCSV(dev, file)
	case rows > 0:
		return inventSales(dev, rows)
	case dev.IsGPU():
		return inventSales(dev, 100_000_000)
	}
	return inventSales(dev, 4_000_000)
}
