// Package expr compiles and runs the CEL in a configuration: bare expressions,
// and the {{ }} parts of templates. Only the configuration is ever compiled.
// Parameters and replies are values, so nothing in them can be evaluated.
// Arithmetic is exact, not binary: see number.go.
package expr

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
)

// costLimit lets an expression scan a full-size parameter several times, and
// stops a nested loop over a long list.
const costLimit = 1_000_000

// Vars holds the values of the names that expressions use.
type Vars = map[string]any

// Lazy is a value in Vars that takes too much memory to keep decoded. It is called for each evaluation that uses
// it. Such evaluations hold lazyMu, so that only one at a time has its values in memory.
type Lazy func() any

var lazyMu sync.Mutex

// Resolve calls use with a value from Vars, loading it under lazyMu if it is Lazy.
// use must not evaluate an expression, which could deadlock.
func Resolve(value any, use func(any)) {
	if load, isLazy := value.(Lazy); isLazy {
		lazyMu.Lock()
		defer lazyMu.Unlock()
		value = load()
	}
	use(value)
}

var baseEnv = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), ext.Strings(), ext.Encoders(),
		cel.CustomTypeAdapter(adapter{}), roundFunction,
	)
})

// Scope is the set of names that an expression may use.
type Scope struct {
	names []string
	env   func() (*cel.Env, error)
}

// With returns the scope with more names in it. The zero Scope has none.
func (s Scope) With(names ...string) Scope {
	all := slices.Concat(s.names, names)
	return Scope{names: all, env: sync.OnceValues(func() (*cel.Env, error) {
		base, err := baseEnv()
		if err != nil {
			return nil, err
		}
		var variables []cel.EnvOption
		for _, name := range all {
			variables = append(variables, cel.Variable(name, cel.DynType))
		}
		return base.Extend(variables...)
	})}
}

func (s Scope) Has(name string) bool { return slices.Contains(s.names, name) }

type Expr struct {
	Source string
	// Uses lists the fields that it selects from a name, such as "op.marker".
	Uses []string
	// Origins lists the names and fields from which its value can be made, as opposed to those that only choose it.
	Origins     []string
	Comparisons []Comparison
	names       []string
	paths       [][]any
	output      *cel.Type
	program     cel.Program
}

func (s Scope) Compile(source string) (*Expr, error) {
	env, err := s.env()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		message := issues.Errors()[0].Message
		if strings.HasPrefix(message, "undeclared reference") {
			message, _, _ = strings.Cut(message, " (in container")
			message += "; the names known here are " + strings.Join(s.names, ", ")
		}
		return nil, fmt.Errorf("in `%s`: %s", source, message)
	}
	e := &Expr{Source: source, output: checked.OutputType()}
	e.inspect(checked.NativeRep())
	exact := exactly(checked, slices.ContainsFunc(replyNames, e.Reads))
	e.program, err = env.Program(checked, exact, cel.CostLimit(costLimit), cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		return nil, fmt.Errorf("in `%s`: %w", source, err)
	}
	return e, nil
}

// Reads reports whether the expression uses a name, such as "params", in any way.
func (e *Expr) Reads(name string) bool { return slices.Contains(e.names, name) }

// CanBeBool reports whether the expression can serve as a condition.
func (e *Expr) CanBeBool() bool { return e.IsBool() || e.output.IsExactType(cel.DynType) }

// IsBool reports whether the expression can give nothing but true or false.
func (e *Expr) IsBool() bool { return e.output.IsExactType(cel.BoolType) }

// Test evaluates a condition. A nil one holds. After an error the answer is false.
func (e *Expr) Test(vars Vars) (bool, error) {
	if e == nil {
		return true, nil
	}
	value, err := e.Native(vars)
	if err != nil {
		return false, err
	}
	holds, ok := value.(bool)
	if !ok {
		return false, fmt.Errorf("`%s` is neither true nor false", e.Source)
	}
	return holds, nil
}

// Native evaluates to the Go value that CEL holds, such as a time.Duration. A double is the nearest float64.
func (e *Expr) Native(vars Vars) (any, error) {
	value, present, err := e.run(vars)
	if !present {
		return nil, err
	}
	if number, isLong := value.(rational); isLong {
		nearest, _ := number.value.Float64()
		return nearest, nil
	}
	return value.Value(), nil
}

// Eval evaluates to JSON data. present is false for an empty optional.
func (e *Expr) Eval(vars Vars) (data any, present bool, err error) {
	value, present, err := e.run(vars)
	if !present {
		return nil, false, err
	}
	data, err = toData(value)
	return data, err == nil, err
}

func (e *Expr) run(vars Vars) (value ref.Val, present bool, err error) {
	if slices.ContainsFunc(e.names, func(name string) bool { _, isLazy := vars[name].(Lazy); return isLazy }) {
		lazyMu.Lock()
		defer lazyMu.Unlock()
		vars = maps.Clone(vars)
		for name, value := range vars {
			if load, isLazy := value.(Lazy); isLazy {
				vars[name] = (func() any)(load) // CEL calls it on first use, and puts the result in its place.
			}
		}
	}
	value, _, err = e.program.Eval(vars)
	if err != nil && strings.HasPrefix(err.Error(), "no such overload") {
		err = fmt.Errorf("%w (the types do not fit together; convert a value with double(), int() or string())", err)
	}
	if err != nil {
		return nil, false, fmt.Errorf("`%s`: %w", e.Source, err)
	}
	value, present = unwrap(value)
	return value, present, nil
}

func unwrap(value ref.Val) (ref.Val, bool) {
	if optional, ok := value.(*types.Optional); ok {
		if !optional.HasValue() {
			return nil, false
		}
		return unwrap(optional.GetValue())
	}
	return value, true
}
