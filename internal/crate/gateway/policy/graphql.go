package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

// MaxCall bounds the body of a GraphQL call, and maxTokens its query, and so its nesting.
const (
	MaxCall   = 1 << 20
	maxTokens = 20000
)

// A Call is one GraphQL request.
type Call struct {
	// Mutations are those of every operation in it, whichever the host would run.
	Mutations []Mutation
	// Body is the call written anew, with no key twice and none that we did not read.
	Body []byte
}

// A Mutation is one change that a call asks for.
type Mutation struct {
	Name string
	// Input holds the fields of its input whose values are strings or enums.
	Input map[string]string
}

// ReadCall reads the JSON body of a GraphQL request.
func ReadCall(body []byte) (*Call, error) {
	var call struct {
		Query     string         `json:"query"`
		Operation string         `json:"operationName,omitempty"`
		Variables map[string]any `json:"variables,omitempty"`
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if len(body) > MaxCall || decoder.Decode(&call) != nil {
		return nil, errors.New("a GraphQL call is one JSON object of at most 1 MiB")
	}
	doc, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: call.Query}, maxTokens)
	if err != nil {
		return nil, fmt.Errorf("the GraphQL query cannot be read: %.200s", err.Error())
	}
	// Parsers disagree on where these end, so one could hide a mutation from us.
	if strings.Contains(call.Query, "mutation") && (strings.Contains(call.Query, `"""`) || strings.Contains(call.Query, "#")) {
		return nil, errors.New("a mutation cannot hold # or a block string; pass such text as a variable")
	}
	c := &Call{}
	for _, op := range doc.Operations {
		if op.Operation == ast.Query {
			continue
		}
		for _, selection := range op.SelectionSet {
			field, ok := selection.(*ast.Field)
			if !ok {
				return nil, errors.New("a mutation cannot come from a fragment")
			}
			input, err := readInput(field, call.Variables)
			if err != nil {
				return nil, fmt.Errorf("%.80s: %w", field.Name, err)
			}
			c.Mutations = append(c.Mutations, Mutation{field.Name, input})
		}
		for _, v := range op.VariableDefinitions {
			if _, given := call.Variables[v.Variable]; !given && v.DefaultValue != nil {
				return nil, errors.New("a mutation's variables must be given, and not left to their defaults")
			}
		}
	}
	c.Body, err = json.Marshal(call)
	return c, err
}

func readInput(field *ast.Field, variables map[string]any) (map[string]string, error) {
	input := map[string]string{}
	if len(field.Arguments) == 0 {
		return input, nil
	}
	if len(field.Arguments) > 1 || field.Arguments[0].Name != "input" {
		return nil, errors.New("its one argument must be input")
	}
	value := field.Arguments[0].Value
	fields := map[string]any{}
	if value.Kind == ast.Variable {
		fields, _ = variables[value.Raw].(map[string]any)
	}
	for _, child := range value.Children {
		if _, twice := fields[child.Name]; twice {
			return nil, errors.New("its input has a field twice")
		}
		fields[child.Name] = child.Value.Raw
		if child.Value.Kind == ast.Variable {
			fields[child.Name] = variables[child.Value.Raw]
		}
	}
	for name, value := range fields {
		if text, ok := value.(string); ok {
			input[name] = text
		}
	}
	return input, nil
}
