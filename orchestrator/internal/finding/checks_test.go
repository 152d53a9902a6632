package finding

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNamesAreThoseOfTheSource(t *testing.T) {
	used := namesInSource(t)
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if !slices.Contains(Names(), name) {
			t.Errorf("%s: add the check %q to finding/checks.txt", used[name], name)
		}
	}
	released := releasedNames(t)
	for _, name := range Names() {
		if _, ok := used[name]; !ok && !slices.Contains(released, name) {
			t.Errorf("no code has the check %q: take it out of finding/checks.txt", name)
		}
	}
}

func TestReleasedNamesStayAccepted(t *testing.T) { require.Subset(t, Names(), releasedNames(t)) }

func releasedNames(t *testing.T) []string {
	text, err := os.ReadFile("testdata/released-names.txt")
	require.NoError(t, err)
	return strings.Fields(string(text))
}

// scan follows each expression that names a check back to its text.
type scan struct {
	*testing.T
	files     *token.FileSet
	constants map[string]ast.Expr
	// takers holds which argument of a function names a check.
	takers map[taker]int
	used   map[string]token.Position
}

func namesInSource(t *testing.T) map[string]token.Position {
	takers := map[taker]int{
		{"", "Refuse", 3, false}: 0, {"", "Add", 4, false}: 1, {"", "AddOnHost", 5, false}: 2, {"", "Waived", 1, false}: 0,
	}
	s := scan{t, token.NewFileSet(), map[string]ast.Expr{}, takers, map[string]token.Position{}}
	paths, err := filepath.Glob("../*/*.go")
	require.NoError(t, err)
	deeper, err := filepath.Glob("../*/*/*.go")
	paths = append(paths, deeper...)
	require.NoError(t, err)
	var files []*ast.File
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") || strings.HasPrefix(path, "../finding/") {
			continue
		}
		file, err := parser.ParseFile(s.files, path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		files = append(files, file)
		for _, declaration := range file.Decls {
			if _, isFunction := declaration.(*ast.FuncDecl); !isFunction {
				maps.Copy(s.constants, declared(file.Name.Name+".", declaration))
			}
		}
	}
	// A function that passes a parameter on as a name takes a name itself.
	for known := 0; known < len(s.takers); {
		known = len(s.takers)
		for _, file := range files {
			ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
				for _, name := range s.namesAt(file.Name.Name, node) {
					s.follow(file.Name.Name, name, stack)
				}
				return true
			})
		}
	}
	return s.used
}

func declared(prefix string, under ast.Node) map[string]ast.Expr {
	values := map[string]ast.Expr{}
	for node := range ast.Preorder(under) {
		if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == len(spec.Names) {
			for i, name := range spec.Names {
				values[prefix+name.Name] = spec.Values[i]
			}
		}
	}
	return values
}

func lastName(expression ast.Expr) string {
	switch expression := expression.(type) {
	case *ast.Ident:
		return expression.Name
	case *ast.SelectorExpr:
		return expression.Sel.Name
	default:
		return ""
	}
}

func isCheckField(expression ast.Expr) bool { return strings.EqualFold(lastName(expression), "check") }

// taker tells functions apart without type checking, which would take minutes. An exported one has no package.
type taker struct {
	pkg, function string
	arguments     int
	method        bool
}

func takerOf(pkg, function string, arguments int, method bool) taker {
	if ast.IsExported(function) {
		pkg, method = "", false
	}
	return taker{pkg, function, arguments, method}
}

// namesAt returns the expressions that a node uses as names of checks.
func (s scan) namesAt(pkg string, node ast.Node) (names []ast.Expr) {
	switch node := node.(type) {
	case *ast.CallExpr:
		function := lastName(node.Fun)
		_, method := node.Fun.(*ast.SelectorExpr)
		switch at, takes := s.takers[takerOf(pkg, function, len(node.Args), method)]; {
		case takes:
			return node.Args[at : at+1]
		case function == "Contains" && len(node.Args) == 2 && slices.Contains([]string{"SkipChecks", "Waived"}, lastName(node.Args[0])):
			return node.Args[1:2]
		}
	case *ast.KeyValueExpr:
		if isCheckField(node.Key) {
			return []ast.Expr{node.Value}
		}
	case *ast.AssignStmt:
		if _, isField := node.Lhs[0].(*ast.SelectorExpr); isField && isCheckField(node.Lhs[0]) {
			return node.Rhs[:1]
		}
	case *ast.CompositeLit: // a table whose first column is "check"
		if list, ok := node.Type.(*ast.ArrayType); ok {
			if row, ok := list.Elt.(*ast.StructType); ok && isCheckField(row.Fields.List[0].Names[0]) {
				for _, row := range node.Elts {
					names = append(names, row.(*ast.CompositeLit).Elts[0])
				}
			}
		}
	}
	return names
}

func (s scan) follow(pkg string, name ast.Expr, stack []ast.Node) {
	switch name := name.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(name.Value)
		s.used[text] = s.files.Position(name.Pos())
		return
	case *ast.SelectorExpr:
		if value, ok := s.constants[lastName(name.X)+"."+name.Sel.Name]; ok {
			s.follow(lastName(name.X), value, nil)
			return
		} else if isCheckField(name) {
			return // followed where the field is set
		}
	case *ast.Ident:
		if s.followLocal(pkg, name.Name, stack) {
			return
		} else if value, ok := s.constants[pkg+"."+name.Name]; ok {
			s.follow(pkg, value, nil)
			return
		}
	}
	s.Errorf("%s: name the check with a literal, a constant or a parameter", s.files.Position(name.Pos()))
}

// followLocal looks for a parameter or a constant of the functions around a name.
func (s scan) followLocal(pkg, name string, stack []ast.Node) bool {
	for i, node := range slices.Backward(stack) {
		var function string
		var method bool
		var signature *ast.FuncType
		switch node := node.(type) {
		case *ast.FuncDecl:
			function, signature, method = node.Name.Name, node.Type, node.Recv != nil
		case *ast.FuncLit:
			if signature = node.Type; i > 0 {
				if assignment, ok := stack[i-1].(*ast.AssignStmt); ok {
					function = lastName(assignment.Lhs[0])
				}
			}
		default:
			continue
		}
		if value, ok := declared("", node)[name]; ok {
			s.follow(pkg, value, nil)
			return true
		}
		var parameters []*ast.Ident
		for _, field := range signature.Params.List {
			parameters = append(parameters, field.Names...)
		}
		if at := slices.IndexFunc(parameters, func(p *ast.Ident) bool { return p.Name == name }); at >= 0 {
			if function != "" { // else it filters a list of names, which are followed where they are used
				s.takers[takerOf(pkg, function, len(parameters), method)] = at
			}
			return true
		}
	}
	return false
}
