package expr

import (
	"math"
	"math/big"
	"regexp"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
)

// exactFuncs has each of CEL's functions that would work in binary floats, by name.
var exactFuncs = map[string]exactFunc{
	operators.Add:           arithmetic((*big.Rat).Add),
	operators.Subtract:      arithmetic((*big.Rat).Sub),
	operators.Multiply:      arithmetic((*big.Rat).Mul),
	operators.Divide:        divide,
	operators.Less:          ordering(func(order int) bool { return order < 0 }),
	operators.LessEquals:    ordering(func(order int) bool { return order <= 0 }),
	operators.Greater:       ordering(func(order int) bool { return order > 0 }),
	operators.GreaterEquals: ordering(func(order int) bool { return order >= 0 }),
	operators.Equals:        func(args []ref.Val) ref.Val { return equal(args[0], args[1]) },
	operators.NotEquals:     notEqual,
	operators.In:            isIn,

	overloads.TypeConvertInt:    toInt,
	overloads.TypeConvertUint:   toUint,
	overloads.TypeConvertDouble: toDouble,
	overloads.TypeConvertString: toString,
}

var roundFunction = cel.Function("round",
	cel.Overload("round_dyn_int", []*cel.Type{cel.DynType, cel.IntType}, cel.DoubleType, cel.BinaryBinding(round)))

// standardFuncs returns CEL's own implementations, by the function's name.
var standardFuncs = sync.OnceValue(func() map[string]*functions.Overload {
	env, _ := baseEnv() // Nothing is compiled unless it succeeded.
	byName := map[string]*functions.Overload{}
	for name, function := range env.Functions() {
		bindings, _ := function.Bindings()
		for _, binding := range bindings {
			if binding.Operator == name {
				byName[name] = binding
			}
		}
	}
	return byName
})

func callStandard(name string, args []ref.Val) ref.Val {
	_, isRational := args[0].(rational)
	switch f := standardFuncs()[name]; {
	case types.IsError(args[0]):
		return args[0]
	case f.OperandTrait != 0 && !args[0].Type().HasTrait(f.OperandTrait), isRational:
		return types.NoSuchOverloadErr()
	case len(args) == 1 && f.Unary != nil:
		return f.Unary(args[0])
	case len(args) == 2 && f.Binary != nil:
		return f.Binary(args[0], args[1])
	default:
		return f.Function(args...)
	}
}

// exactVersion returns what takes the place of the named function. It is nil if CEL's own loses no digits.
func exactVersion(name string) functions.FunctionOp {
	if name == "format" {
		return func(args ...ref.Val) ref.Val { return callStandard(name, spellNumbers(args)) }
	}
	exact := exactFuncs[name]
	if exact == nil {
		return nil
	}
	return func(args ...ref.Val) ref.Val {
		if result := exact(args); result != nil {
			return result
		}
		return callStandard(name, args)
	}
}

// replyNames are the names that hold what a target said.
var replyNames = []string{"object", "response", "item", "result"}

// divideWhole is division in an expression that reads a reply. There an amount is an int only on the
// days when it is whole, so its author cannot have meant a remainder to be dropped.
func divideWhole(args ...ref.Val) ref.Val {
	x, isInt := args[0].(types.Int)
	y, isByInt := args[1].(types.Int)
	if isInt && isByInt && y != 0 && x%y != 0 {
		return types.NewErr("dividing these ints would drop a remainder; write double(x) / 100.0, and put int() around that for the whole part")
	}
	return exactVersion(operators.Divide)(args...)
}

// exactly plans a program with exact literals and functions.
func exactly(checked *cel.Ast, readsReply bool) cel.ProgramOption {
	return cel.CustomDecoratorV2(func(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		switch step := step.(type) {
		case interpreter.InterpretableConst:
			return exactLiteral(checked, step)
		case interpreter.InterpretableCall:
			return exactCall(step, readsReply), nil
		default:
			return step, nil
		}
	})
}

func exactCall(call interpreter.InterpretableCall, readsReply bool) interpreter.InterpretableV2 {
	exact := exactVersion(call.Function())
	if exact == nil {
		return call
	} else if readsReply && call.Function() == operators.Divide {
		exact = divideWhole
	}
	overload := call.OverloadID()
	if overload == overloads.InList {
		if _, isFixed := call.Args()[1].(interpreter.InterpretableConst); isFixed {
			overload = "" // Or the optimizer would replace the call with a lookup among floats.
		}
	}
	return interpreter.NewCall(call.ID(), call.Function(), overload, call.Args(), exact)
}

var unsignedLiteral = regexp.MustCompile(`\d*\.?\d+([eE][-+]?\d+)?`)

// exactLiteral reads a double again from the source, since the parser has rounded it.
func exactLiteral(checked *cel.Ast, literal interpreter.InterpretableConst) (interpreter.InterpretableV2, error) {
	parsed, isFloat := literal.Value().(types.Double)
	place, isPlaced := checked.NativeRep().SourceInfo().GetOffsetRange(literal.ID())
	if !isFloat || !isPlaced {
		return literal, nil
	}
	text := unsignedLiteral.FindString(string([]rune(checked.Source().Content())[place.Start:]))
	if math.Signbit(float64(parsed)) {
		text = "-" + text
	}
	value := parseNumber(text)
	if err, failed := value.(*types.Err); failed {
		return nil, err
	}
	return interpreter.NewConstValue(literal.ID(), value), nil
}
