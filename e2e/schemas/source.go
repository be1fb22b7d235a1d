package main

import (
	"errors"
	"fmt"
	"go/ast"
	goconstant "go/constant"
	"go/token"
	"go/types"
	"iter"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/tools/go/packages"
)

// A source is the type-checked code of the tools. Reflection would not do: some of
// the types are private, and it sees neither comments nor constants.
type source struct {
	packages map[string]*packages.Package
	comments map[token.Pos]string // of struct fields
	err      error
}

func load(root string) (*source, error) {
	all, err := packages.Load(&packages.Config{
		Dir: root, Mode: packages.LoadSyntax, Env: append(os.Environ(), "CGO_ENABLED=0"),
	}, "./pkg/...", "./internal/...")
	if err != nil {
		return nil, err
	}
	if packages.PrintErrors(all) > 0 {
		return nil, errors.New("the code does not compile")
	}
	src := &source{packages: map[string]*packages.Package{}, comments: map[token.Pos]string{}}
	for _, p := range all {
		src.packages[p.Name] = p
		for _, file := range p.Syntax {
			for node := range ast.Preorder(file) {
				if f, ok := node.(*ast.Field); ok && len(f.Names) > 0 {
					src.comments[f.Names[0].Pos()] = strings.Join(strings.Fields(f.Doc.Text()), " ")
				}
			}
		}
	}
	return src, nil
}

func (src *source) named(goType string) *jsonschema.Schema {
	path, name, _ := strings.Cut(goType, ".")
	if p := src.packages[path]; p != nil && p.Types.Scope().Lookup(name) != nil {
		return src.schema(p.Types.Scope().Lookup(name).Type())
	}
	src.err = fmt.Errorf("no type %s", goType)
	return &jsonschema.Schema{}
}

// schema describes what encoding/json makes of t.
func (src *source) schema(t types.Type) *jsonschema.Schema {
	switch t.String() {
	case "time.Time":
		return &jsonschema.Schema{Type: "string", Format: "date-time"}
	case "[]byte":
		return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
	}
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		return src.schema(u.Elem())
	case *types.Slice:
		return &jsonschema.Schema{Type: "array", Items: src.schema(u.Elem())}
	case *types.Map:
		s := &jsonschema.Schema{Type: "object", AdditionalProperties: src.schema(u.Elem())}
		if keys := src.schema(u.Key()); keys.Examples != nil {
			s.PropertyNames = keys
		}
		return s
	case *types.Struct:
		s := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
		src.addFields(s, u)
		return s
	case *types.Basic:
		switch info := u.Info(); {
		case info&types.IsString != 0:
			// Examples, not an enum: a later release may add a word.
			return &jsonschema.Schema{Type: "string", Examples: words(t)}
		case info&types.IsBoolean != 0:
			return &jsonschema.Schema{Type: "boolean"}
		case info&types.IsInteger != 0:
			return &jsonschema.Schema{Type: "integer"}
		}
	}
	src.err = fmt.Errorf("no rule for the type %s", t)
	return &jsonschema.Schema{}
}

func (src *source) addFields(s *jsonschema.Schema, fields *types.Struct) {
	for i := range fields.NumFields() {
		field := fields.Field(i)
		key, rest, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("json"), ",")
		if field.Embedded() && key == "" {
			_, optional := field.Type().(*types.Pointer)
			inner := src.schema(field.Type())
			for _, key := range inner.PropertyOrder {
				addProperty(s, key, inner.Properties[key], !optional && slices.Contains(inner.Required, key))
			}
		}
		if key == "" || key == "-" {
			continue
		}
		value := &jsonschema.Schema{Type: "string", Pattern: "^-?[0-9]+$"}
		if !slices.Contains(strings.Split(rest, ","), "string") {
			value = src.schema(field.Type())
		}
		value.Description = src.comments[field.Pos()]
		addProperty(s, key, value, !strings.Contains(rest, "omit"))
	}
}

func addProperty(s *jsonschema.Schema, key string, value *jsonschema.Schema, required bool) {
	s.Properties[key], s.PropertyOrder = value, append(s.PropertyOrder, key)
	if required {
		s.Required = append(s.Required, key)
	}
}

// words returns the constants of a named string type.
func words(t types.Type) (all []any) {
	named, ok := t.(*types.Named)
	if !ok {
		return nil
	}
	scope := named.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		if c, ok := scope.Lookup(name).(*types.Const); ok && types.Identical(c.Type(), t) {
			all = append(all, goconstant.StringVal(c.Val()))
		}
	}
	return all
}

// events yields each audit event's name and type, from the event methods.
func (src *source) events() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		record := src.packages["record"]
		for _, file := range record.Syntax {
			for _, decl := range file.Decls {
				f, ok := decl.(*ast.FuncDecl)
				if !ok || f.Name.Name != "event" {
					continue
				}
				name := record.TypesInfo.Types[f.Body.List[0].(*ast.ReturnStmt).Results[0]].Value
				if !yield(goconstant.StringVal(name), "record."+types.ExprString(f.Recv.List[0].Type)) {
					return
				}
			}
		}
	}
}
