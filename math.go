package gpuarray

// Sqrt returns the square root.
func Sqrt[T Float](x Operand[T]) Expr[T] { return apply[T]("Sqrt", x) }

// Cbrt returns the cube root.
func Cbrt[T Float](x Operand[T]) Expr[T] { return apply[T]("Cbrt", x) }

// Exp returns e to the power of x.
func Exp[T Float](x Operand[T]) Expr[T] { return apply[T]("Exp", x) }

// Exp2 returns 2 to the power of x.
func Exp2[T Float](x Operand[T]) Expr[T] { return apply[T]("Exp2", x) }

// Expm1 returns Exp(x) - 1, accurately near 0.
func Expm1[T Float](x Operand[T]) Expr[T] { return apply[T]("Expm1", x) }

// Log returns the natural logarithm.
func Log[T Float](x Operand[T]) Expr[T] { return apply[T]("Log", x) }

// Log2 returns the binary logarithm.
func Log2[T Float](x Operand[T]) Expr[T] { return apply[T]("Log2", x) }

// Log10 returns the decimal logarithm.
func Log10[T Float](x Operand[T]) Expr[T] { return apply[T]("Log10", x) }

// Log1p returns Log(1 + x), accurately near 0.
func Log1p[T Float](x Operand[T]) Expr[T] { return apply[T]("Log1p", x) }

// Sin returns the sine of x radians.
func Sin[T Float](x Operand[T]) Expr[T] { return apply[T]("Sin", x) }

// Cos returns the cosine of x radians.
func Cos[T Float](x Operand[T]) Expr[T] { return apply[T]("Cos", x) }

// Tan returns the tangent of x radians.
func Tan[T Float](x Operand[T]) Expr[T] { return apply[T]("Tan", x) }

// Asin returns the arcsine, in radians.
func Asin[T Float](x Operand[T]) Expr[T] { return apply[T]("Asin", x) }

// Acos returns the arccosine, in radians.
func Acos[T Float](x Operand[T]) Expr[T] { return apply[T]("Acos", x) }

// Atan returns the arctangent, in radians.
func Atan[T Float](x Operand[T]) Expr[T] { return apply[T]("Atan", x) }

// Sinh returns the hyperbolic sine.
func Sinh[T Float](x Operand[T]) Expr[T] { return apply[T]("Sinh", x) }

// Cosh returns the hyperbolic cosine.
func Cosh[T Float](x Operand[T]) Expr[T] { return apply[T]("Cosh", x) }

// Tanh returns the hyperbolic tangent.
func Tanh[T Float](x Operand[T]) Expr[T] { return apply[T]("Tanh", x) }

// Asinh returns the inverse hyperbolic sine.
func Asinh[T Float](x Operand[T]) Expr[T] { return apply[T]("Asinh", x) }

// Acosh returns the inverse hyperbolic cosine.
func Acosh[T Float](x Operand[T]) Expr[T] { return apply[T]("Acosh", x) }

// Atanh returns the inverse hyperbolic tangent.
func Atanh[T Float](x Operand[T]) Expr[T] { return apply[T]("Atanh", x) }

// Erf returns the error function.
func Erf[T Float](x Operand[T]) Expr[T] { return apply[T]("Erf", x) }

// Erfc returns 1 - Erf(x), accurately for large x.
func Erfc[T Float](x Operand[T]) Expr[T] { return apply[T]("Erfc", x) }

// Gamma returns the gamma function.
func Gamma[T Float](x Operand[T]) Expr[T] { return apply[T]("Gamma", x) }

// Floor returns the greatest whole number that is at most x.
func Floor[T Float](x Operand[T]) Expr[T] { return apply[T]("Floor", x) }

// Ceil returns the least whole number that is at least x.
func Ceil[T Float](x Operand[T]) Expr[T] { return apply[T]("Ceil", x) }

// Trunc returns x without its fraction.
func Trunc[T Float](x Operand[T]) Expr[T] { return apply[T]("Trunc", x) }

// Round returns the nearest whole number, with halves going away from 0.
func Round[T Float](x Operand[T]) Expr[T] { return apply[T]("Round", x) }

// RoundToEven returns the nearest whole number, with halves going to the even one.
func RoundToEven[T Float](x Operand[T]) Expr[T] { return apply[T]("RoundToEven", x) }

// Pow returns x to the power of y.
func Pow[T Float](x, y Operand[T]) Expr[T] { return apply[T]("Pow", x, y) }

// Atan2 returns the angle of the point (x, y), in radians.
func Atan2[T Float](y, x Operand[T]) Expr[T] { return apply[T]("Atan2", y, x) }

// Hypot returns Sqrt(a*a + b*b), without needless overflow.
func Hypot[T Float](a, b Operand[T]) Expr[T] { return apply[T]("Hypot", a, b) }

// Copysign returns the magnitude of x with the sign of sign.
func Copysign[T Float](x, sign Operand[T]) Expr[T] { return apply[T]("Copysign", x, sign) }

// IsNaN reports where x is NaN.
func IsNaN[T Float](x Operand[T]) Expr[bool] { return apply[bool]("IsNaN", x) }

// IsInf reports where x is an infinity of either sign.
func IsInf[T Float](x Operand[T]) Expr[bool] { return apply[bool]("IsInf", x) }

// Signbit reports where x is negative or -0.
func Signbit[T Float](x Operand[T]) Expr[bool] { return apply[bool]("Signbit", x) }
