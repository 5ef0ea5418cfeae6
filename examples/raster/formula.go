package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	ga "github.com/gpuarray/gpuarray"
)

// A layer has a number for each pixel, or NaN where there is no data. True is 1, and false is 0.
type layer = ga.Expr[float32]

var (
	zero, one = ga.Const[float32](0), ga.Const[float32](1)
	noData    = ga.Const(float32(math.NaN()))

	constants = map[string]layer{"nodata": noData, "pi": ga.Const[float32](math.Pi)}
)

type (
	operand = ga.Operand[float32]
	binary  = func(a, b operand) layer
)

var operators = map[token.Token]binary{
	token.ADD: ga.Add[float32], token.SUB: ga.Sub[float32],
	token.MUL: ga.Mul[float32], token.QUO: ga.Div[float32], token.REM: ga.Mod[float32],
	token.EQL: condition(ga.Equal[float32]), token.NEQ: condition(ga.NotEqual[float32]),
	token.LSS: condition(ga.Less[float32]), token.LEQ: condition(ga.LessEqual[float32]),
	token.GTR: condition(ga.Greater[float32]), token.GEQ: condition(ga.GreaterEqual[float32]),
	token.LAND: condition(func(a, b operand) ga.Expr[bool] { return ga.And(ga.Cast[bool](a), ga.Cast[bool](b)) }),
	token.LOR:  condition(func(a, b operand) ga.Expr[bool] { return ga.Or(ga.Cast[bool](a), ga.Cast[bool](b)) }),
}

type function struct {
	arguments int
	apply     func(x []layer) layer
}

var functions = map[string]function{
	"abs": ofOne(ga.Abs[float32]), "sqrt": ofOne(ga.Sqrt[float32]), "exp": ofOne(ga.Exp[float32]),
	"log": ofOne(ga.Log[float32]), "log10": ofOne(ga.Log10[float32]),
	"sin": ofOne(ga.Sin[float32]), "cos": ofOne(ga.Cos[float32]), "tan": ofOne(ga.Tan[float32]), "atan": ofOne(ga.Atan[float32]),
	"floor": ofOne(ga.Floor[float32]), "ceil": ofOne(ga.Ceil[float32]), "round": ofOne(ga.Round[float32]),
	"min": ofTwo(ga.Minimum[float32]), "max": ofTwo(ga.Maximum[float32]),
	"pow":     ofTwo(func(a, b operand) layer { return needing(a, b, ga.Pow(a, b)) }), // or NaN to the power 0 would be 1
	"missing": ofOne(func(x operand) layer { return ga.Cast[float32](ga.IsNaN(x)) }),
	"where": {3, func(x []layer) layer {
		return ga.Where(ga.IsNaN(x[0]), noData, ga.Where(ga.Cast[bool](x[0]), x[1], x[2]))
	}},
}

func ofOne(f func(operand) layer) function {
	return function{1, func(x []layer) layer { return f(x[0]) }}
}

func ofTwo(f binary) function {
	return function{2, func(x []layer) layer { return f(x[0], x[1]) }}
}

// needing returns result, but no data where a or b has none.
func needing(a, b, result operand) layer {
	return ga.Where(ga.Or(ga.IsNaN(a), ga.IsNaN(b)), noData, result)
}

func condition(holds func(a, b operand) ga.Expr[bool]) binary {
	return func(a, b operand) layer { return needing(a, b, ga.Where(holds(a, b), one, zero)) }
}

// compile turns a formula in Go's syntax into an expression over the bands, which becomes one kernel when it is
// evaluated. Where the result is infinite, as after a division by 0, there is no data.
func compile(formula string, bands map[string]layer) (layer, error) {
	c := compiler{formula: formula, bands: bands, files: token.NewFileSet()}
	tree, err := parser.ParseExprFrom(c.files, "", formula, parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return layer{}, c.errorAt(list[0].Pos.Offset, strings.NewReplacer("'EOF'", "the end", "newline", "the end").Replace(list[0].Msg))
	} else if err != nil {
		return layer{}, err
	}
	result := c.expression(tree)
	if c.err != nil {
		return layer{}, c.err
	}
	return ga.Where(ga.IsInf(result), noData, result), nil
}

type compiler struct {
	formula string
	bands   map[string]layer
	files   *token.FileSet
	err     error // the first mistake
}

func (c *compiler) expression(e ast.Expr) layer {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return c.expression(e.X)
	case *ast.BasicLit:
		v, err := strconv.ParseFloat(e.Value, 32)
		if err != nil {
			return c.fail(e.Pos(), "%s is not a decimal number that fits in a float32", e.Value)
		}
		return ga.Const(float32(v))
	case *ast.Ident:
		if band, ok := c.bands[e.Name]; ok {
			return band
		}
		if constant, ok := constants[e.Name]; ok {
			return constant
		}
		return c.fail(e.Pos(), "there is no band %s, only %s", e.Name, names(c.bands))
	case *ast.UnaryExpr:
		switch e.Op {
		case token.ADD:
			return c.expression(e.X)
		case token.SUB:
			return ga.Neg(c.expression(e.X))
		case token.NOT:
			return operators[token.EQL](c.expression(e.X), zero)
		}
	case *ast.BinaryExpr:
		if _, twoStars := e.Y.(*ast.StarExpr); e.Op == token.XOR || e.Op == token.MUL && twoStars {
			return c.fail(e.OpPos, "write a power as pow(x, y)")
		}
		if apply, ok := operators[e.Op]; ok {
			return apply(c.expression(e.X), c.expression(e.Y))
		}
		return c.fail(e.OpPos, "there is no operator %s", e.Op)
	case *ast.CallExpr:
		return c.call(e)
	}
	return c.fail(e.Pos(), "expected a number, a band or a function's call")
}

func (c *compiler) call(e *ast.CallExpr) layer {
	name := c.formula[c.offset(e.Fun.Pos()):c.offset(e.Fun.End())]
	f, ok := functions[name]
	if !ok {
		return c.fail(e.Pos(), "there is no function %s, only %s", name, names(functions))
	}
	if len(e.Args) != f.arguments {
		return c.fail(e.Pos(), "the number of %s's arguments must be %d, not %d", name, f.arguments, len(e.Args))
	}
	arguments := make([]layer, len(e.Args))
	for i, argument := range e.Args {
		arguments[i] = c.expression(argument)
	}
	return f.apply(arguments)
}

func (c *compiler) fail(at token.Pos, format string, args ...any) layer {
	if c.err == nil {
		c.err = c.errorAt(c.offset(at), fmt.Sprintf(format, args...))
	}
	return noData
}

func (c *compiler) offset(at token.Pos) int { return c.files.Position(at).Offset }

// errorAt returns an error that points at a byte of the formula.
func (c *compiler) errorAt(offset int, message string) error {
	column := len([]rune(c.formula[:offset]))
	return fmt.Errorf("%s\n\t%s\n\t%s^", message, c.formula, strings.Repeat(" ", column))
}

func names[T any](m map[string]T) string { return strings.Join(slices.Sorted(maps.Keys(m)), ", ") }
