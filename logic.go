package gpuarray

import "github.com/gpuarray/gpuarray/internal/graph"

// Equal returns a == b. NaN equals nothing.
func Equal[T Element](a, b Operand[T]) Expr[bool] { return apply[bool]("Equal", a, b) }

// NotEqual returns a != b.
func NotEqual[T Element](a, b Operand[T]) Expr[bool] { return apply[bool]("NotEqual", a, b) }

// Less returns a < b.
func Less[T Ordered](a, b Operand[T]) Expr[bool] { return apply[bool]("Less", a, b) }

// LessEqual returns a <= b.
func LessEqual[T Ordered](a, b Operand[T]) Expr[bool] { return apply[bool]("LessEqual", a, b) }

// Greater returns a > b.
func Greater[T Ordered](a, b Operand[T]) Expr[bool] { return apply[bool]("Greater", a, b) }

// GreaterEqual returns a >= b.
func GreaterEqual[T Ordered](a, b Operand[T]) Expr[bool] { return apply[bool]("GreaterEqual", a, b) }

// And returns a && b.
func And(a, b Operand[bool]) Expr[bool] { return apply[bool]("And", a, b) }

// Or returns a || b.
func Or(a, b Operand[bool]) Expr[bool] { return apply[bool]("Or", a, b) }

// Xor returns a != b.
func Xor(a, b Operand[bool]) Expr[bool] { return apply[bool]("Xor", a, b) }

// Not returns !x.
func Not(x Operand[bool]) Expr[bool] { return apply[bool]("Not", x) }

// Where returns a where cond is true, and b elsewhere. Both are computed everywhere, which is never an error.
func Where[T Element](cond Operand[bool], a, b Operand[T]) Expr[T] {
	const name = "Where"
	return exprOf[T](graph.Operate(name, name, nodeOf(name, cond), nodeOf(name, a), nodeOf(name, b)))
}
