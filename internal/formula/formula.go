// Package formula evaluates arithmetic on named numbers. A formula is parsed by
// expr-lang, and anything in it but numbers, the variables, arithmetic and the
// functions below is refused, so it can neither loop nor reach anything.
package formula

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/proofload/proofload/internal/fault"
)

// MaxLength is the length of the longest formula.
const MaxLength = 2000

// Values holds x, y, z and t.
type Values [4]float64

var variables = []string{"x", "y", "z", "t"}

// Formula is ready to evaluate, from any number of threads.
type Formula struct {
	At func(Values) float64
	// Over bounds the formula, a little too widely where a variable appears more than once.
	Over func(Ranges) Interval
	Uses [len(Values{})]bool
}

var (
	constants = map[string]float64{"pi": math.Pi, "e": math.E}
	unary     = map[string]func(float64) float64{
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh, "exp": math.Exp, "log": math.Log, "log10": math.Log10,
		"sqrt": math.Sqrt, "abs": math.Abs, "floor": math.Floor, "ceil": math.Ceil, "round": math.Round, "erf": math.Erf, "erfc": math.Erfc,
		"sign": func(a float64) float64 { return step(a) - step(-a) }, "step": step,
	}
	binary = map[string]func(a, b float64) float64{
		"min": math.Min, "max": math.Max, "pow": math.Pow, "atan2": math.Atan2, "hypot": math.Hypot, "mod": mod,
	}
	operators = map[string]func(a, b float64) float64{
		"+": func(a, b float64) float64 { return a + b }, "-": func(a, b float64) float64 { return a - b },
		"*": func(a, b float64) float64 { return a * b }, "/": func(a, b float64) float64 { return a / b },
		"^": math.Pow, "**": math.Pow, "%": mod,
	}
)

func mod(a, b float64) float64 { return a - b*math.Floor(a/b) }

func step(a float64) float64 {
	if a >= 0 {
		return 1
	}
	return 0 * a * a // keeps what is not a number
}

// Functions lists the functions' names.
func Functions() []string {
	return slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Keys(unary)), slices.Collect(maps.Keys(binary)))))
}

// Parse reads a formula.
func Parse(text string) (f Formula, err error) {
	if len(text) > MaxLength {
		return f, fmt.Errorf("The expression is longer than %d characters. Shorten it.", MaxLength)
	}
	tree, err := parser.Parse(text)
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		return f, fmt.Errorf("The expression cannot be read at character %d: %s. Write products with *, as in 2*x.", syntax.Column+1, syntax.Message)
	} else if err != nil {
		return f, fmt.Errorf("The expression cannot be read: %w. Write it as in 100*sin(pi*t/40).", err)
	}
	e, err := f.compile(tree.Node)
	f.At, f.Over = e.at, e.over
	return f, err
}

type evaluator struct {
	at   func(Values) float64
	over func(Ranges) Interval
}

func constant(c float64) evaluator {
	return evaluator{func(Values) float64 { return c }, func(Ranges) Interval { return Interval{c, c} }}
}

func (f *Formula) compile(node ast.Node) (evaluator, error) {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return constant(float64(n.Value)), nil
	case *ast.FloatNode:
		return constant(n.Value), nil
	case *ast.IdentifierNode:
		if i := slices.Index(variables, n.Value); i >= 0 {
			f.Uses[i] = true
			return evaluator{func(v Values) float64 { return v[i] }, func(r Ranges) Interval { return r[i] }}, nil
		}
		if c, ok := constants[n.Value]; ok {
			return constant(c), nil
		}
		return evaluator{}, fmt.Errorf("The name %q is not known. Use x, y and z in metres, t in seconds, pi or e.", n.Value)
	case *ast.UnaryNode:
		if n.Operator == "-" || n.Operator == "+" {
			return f.apply(n.Operator, operators[n.Operator], &ast.IntegerNode{}, n.Node)
		}
	case *ast.BinaryNode:
		if op, ok := operators[n.Operator]; ok {
			return f.apply(n.Operator, op, n.Left, n.Right)
		}
	case *ast.BuiltinNode:
		return f.call(n.Name, n.Arguments)
	case *ast.CallNode:
		if name, ok := n.Callee.(*ast.IdentifierNode); ok {
			return f.call(name.Value, n.Arguments)
		}
	}
	return evaluator{}, fmt.Errorf("%.40q is not arithmetic. Use + - * / ^ %% and functions; step(t - 5) switches on at t = 5.", node.String())
}

func (f *Formula) apply(name string, op func(a, b float64) float64, left, right ast.Node) (evaluator, error) {
	a, err := f.compile(left)
	if err != nil {
		return evaluator{}, err
	}
	b, err := f.compile(right)
	return evaluator{func(v Values) float64 { return op(a.at(v), b.at(v)) }, func(r Ranges) Interval { return enclose2(name, op, a.over(r), b.over(r)) }}, err
}

func (f *Formula) call(name string, arguments []ast.Node) (evaluator, error) {
	one, two := unary[name], binary[name]
	switch {
	case one != nil && len(arguments) == 1:
		a, err := f.compile(arguments[0])
		return evaluator{func(v Values) float64 { return one(a.at(v)) }, func(r Ranges) Interval { return enclose1(name, one, a.over(r)) }}, err
	case two != nil && len(arguments) == 2:
		return f.apply(name, two, arguments[0], arguments[1])
	case one != nil:
		return evaluator{}, fmt.Errorf("%s has %d arguments. Give it one.", name, len(arguments))
	case two != nil:
		return evaluator{}, fmt.Errorf("%s has %d arguments. Give it two.", name, len(arguments))
	}
	return evaluator{}, fmt.Errorf("The function %q is not known. %s", name, fault.Choices(name, Functions()))
}
