package main

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
	"time"

	ga "github.com/gpuarray/gpuarray"
)

// A query is SELECT by, SUM(sum) WHERE where GROUP BY by ORDER BY 2 DESC LIMIT top.
type query struct {
	by, sum string
	where   []string // such as "day >= 90", all of which must hold
	top     int
}

var (
	conditionSyntax = regexp.MustCompile(`^\s*(.+?)\s*(<=|>=|==|!=|<|>|=)\s*(.*?)\s*$`)
	comparisons     = map[string]func(a, b ga.Operand[int64]) ga.Expr[bool]{
		"<": ga.Less[int64], "<=": ga.LessEqual[int64], ">": ga.Greater[int64], ">=": ga.GreaterEqual[int64],
		"=": ga.Equal[int64], "==": ga.Equal[int64], "!=": ga.NotEqual[int64],
	}
)

// filter returns the rows at which all the conditions hold, as an expression that takes no memory.
func (t *table) filter(conditions []string) (keep ga.Expr[bool], err error) {
	keep = ga.Const(true).Broadcast(t.rows)
	for _, condition := range conditions {
		parts := conditionSyntax.FindStringSubmatch(condition)
		if parts == nil {
			return keep, fmt.Errorf("%q is not a column, a comparison and a value, such as 'day >= 90'", condition)
		}
		c, err := t.column(parts[1])
		if err != nil {
			return keep, err
		}
		v, err := c.parse(parts[3])
		if err != nil {
			return keep, fmt.Errorf("%s: %w", condition, err)
		}
		keep = ga.And(keep, comparisons[parts[2]](c.values, ga.Const(v)))
	}
	return keep, nil
}

// answer prints the groups with the greatest sums, which are all that leaves the device.
func (t *table) answer(out io.Writer, q query) error {
	key, err := t.column(q.by)
	if err != nil {
		return err
	}
	value, err := t.column(q.sum)
	if err != nil {
		return err
	}
	if value.labels != nil {
		return fmt.Errorf("%s cannot be summed: not all of its cells are plain decimal numbers", q.sum)
	}
	keep, err := t.filter(q.where)
	if err != nil {
		return err
	}
	// The device's integers would wrap. The margin is for float32's rounding.
	if size, err := ga.Value(ga.Norm(ga.Cast[float32](value.values), 1)); err != nil {
		return err
	} else if size > 0.99*math.MaxInt64 {
		return fmt.Errorf("the sums of %s, with %d digits after the point, may not fit in 64 bits", q.sum, value.decimals)
	}

	start := time.Now()
	groups, sums, err := sumByGroup(key.values, value.values, keep)
	if err != nil {
		return err
	}
	defer groups.Close()
	defer sums.Close()
	n := groups.Shape().Size()
	greatest, position := ga.TopK(sums, min(q.top, n), 0)
	topKeys, topSums, err := ga.ToSlices(ga.Take(groups, position, 0), greatest)
	if err != nil {
		return err
	}

	fmt.Fprintf(out, "%s by %s", q.sum, q.by)
	if len(q.where) > 0 {
		fmt.Fprintf(out, ", where %s", strings.Join(q.where, " and "))
	}
	fmt.Fprintf(out, ": %d groups from %d rows, in %v\n", n, t.rows, time.Since(start).Round(100*time.Microsecond))
	for i, k := range topKeys {
		fmt.Fprintf(out, "%14s %14s\n", key.format(k), value.format(topSums[i]))
	}
	return nil
}
