package memorybed

import (
	"context"
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/editor/tree"
)

// program is the folder's Go module, type-checked.
type program struct {
	*checker
	texts    map[string]string
	module   string
	files    map[string]*ast.File
	packages map[string]*types.Package
	info     types.Info
	errors   map[string][]lsp.Diagnostic
}

// program checks the current text, unless it has just done so.
func (c *checker) program() *program {
	texts := map[string]string{}
	paths, _ := tree.Walk(context.Background(), c.window.folder, tree.Filter{})
	for _, path := range paths {
		if filepath.Ext(path) != ".go" {
			continue
		} else if b, err := c.window.load(path); err == nil {
			texts[path] = b.Text
		}
	}
	if c.last != nil && maps.Equal(texts, c.last.texts) {
		return c.last
	}
	manifest, _ := document.ReadFile(filepath.Join(c.window.folder, "go.mod"))
	module, _, _ := strings.Cut(strings.TrimPrefix(manifest.Text, "module "), "\n")
	c.last = &program{
		checker: c, texts: texts, module: module, files: map[string]*ast.File{}, packages: map[string]*types.Package{},
		info:   types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}},
		errors: map[string][]lsp.Diagnostic{},
	}
	for path := range texts {
		c.last.check(filepath.Dir(path))
	}
	return c.last
}

// Import takes the module's own packages from the window, and all others from GOROOT.
func (p *program) Import(path string) (*types.Package, error) {
	if rest, own := strings.CutPrefix(path, p.module); own {
		return p.check(filepath.Join(p.window.folder, rest)), nil
	}
	return p.standard.Import(path)
}

func (p *program) check(folder string) *types.Package {
	if checked, begun := p.packages[folder]; begun {
		return checked
	}
	p.packages[folder] = nil
	var files []*ast.File
	for _, path := range slices.Sorted(maps.Keys(p.texts)) {
		if filepath.Dir(path) != folder {
			continue
		}
		file, err := parser.ParseFile(p.positions, path, p.texts[path], parser.ParseComments)
		if list, ok := errors.AsType[scanner.ErrorList](err); ok {
			p.report(list[0].Pos, list[0].Msg)
		}
		p.files[path], files = file, append(files, file)
	}
	config := types.Config{Importer: p, Error: func(err error) {
		found, _ := errors.AsType[types.Error](err)
		p.report(p.positions.Position(found.Pos), found.Msg)
	}}
	p.packages[folder], _ = config.Check(folder, p.positions, files, &p.info)
	return p.packages[folder]
}

func (p *program) report(at token.Position, message string) {
	span := document.Range{Start: position(at), End: position(at)}
	p.errors[at.Filename] = append(p.errors[at.Filename], lsp.Diagnostic{Range: span, Message: lsp.Markup(message)})
}

func position(at token.Position) document.Position {
	return document.Position{Line: at.Line - 1, Character: at.Column - 1}
}

func (p *program) location(from, to token.Pos) lsp.Location {
	start, end := p.positions.Position(from), p.positions.Position(to)
	return lsp.Location{URI: lsp.FileURI(start.Filename), Range: document.Range{Start: position(start), End: position(end)}}
}

func (p *program) declaration(object types.Object) lsp.Location {
	return p.location(object.Pos(), object.Pos()+token.Pos(len(object.Name())))
}

// names yields every identifier that means something, with its meaning.
func (p *program) names(yield func(*ast.Ident, types.Object) bool) {
	for _, meanings := range []map[*ast.Ident]types.Object{p.info.Defs, p.info.Uses} {
		for name, object := range meanings {
			if object != nil && object.Pos().IsValid() && !yield(name, object) {
				return
			}
		}
	}
}

func (p *program) objectAt(uri lsp.URI, at document.Position) types.Object {
	for name, object := range p.names {
		place := p.location(name.Pos(), name.End())
		start, end := place.Range.Start, place.Range.End
		if place.URI == uri && start.Line == at.Line && start.Character <= at.Character && at.Character < end.Character {
			return object
		}
	}
	return nil
}

func (p *program) references(target types.Object) (found []lsp.Location) {
	for name, object := range p.names {
		if object == target {
			found = append(found, p.location(name.Pos(), name.End()))
		}
	}
	return found
}

func (p *program) implementations(target types.Object) (found []lsp.Location) {
	wanted, ok := target.Type().Underlying().(*types.Interface)
	for _, object := range p.info.Defs {
		if _, isType := object.(*types.TypeName); ok && isType && object != target && types.Implements(object.Type(), wanted) {
			found = append(found, p.declaration(object))
		}
	}
	return found
}

// functionAround returns the declaration of the function that holds a place, or nil.
func (p *program) functionAround(at token.Pos) *ast.FuncDecl {
	if file := p.files[p.positions.Position(at).Filename]; file != nil {
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok && function.Pos() <= at && at < function.End() {
				return function
			}
		}
	}
	return nil
}

// LSP's kinds of symbol.
const (
	kindMethod    = 6
	kindInterface = 11
	kindFunction  = 12
	kindVariable  = 13
	kindStruct    = 23
)

func (p *program) symbol(object types.Object) *lsp.Symbol {
	name := p.declaration(object)
	found := &lsp.Symbol{Name: object.Name(), Kind: kindVariable, URI: name.URI, NameRange: &name.Range, Range: &name.Range}
	switch object := object.(type) {
	case *types.TypeName:
		if found.Kind = kindStruct; types.IsInterface(object.Type()) {
			found.Kind = kindInterface
		}
	case *types.Func:
		if found.Kind = kindFunction; object.Signature().Recv() != nil {
			found.Kind, found.Container = kindMethod, types.TypeString(object.Signature().Recv().Type(), unqualified)
		}
		if function := p.functionAround(object.Pos()); function != nil {
			found.Range = new(p.location(function.Pos(), function.End()).Range)
		}
	}
	return found
}

func unqualified(*types.Package) string { return "" }

// symbols returns the wanted ones among the module's methods and package-level names.
func (p *program) symbols(wanted func(*lsp.Symbol) bool) (found []*lsp.Symbol) {
	for _, object := range p.info.Defs {
		if _, isFunction := object.(*types.Func); isFunction || (object != nil && object.Parent() == object.Pkg().Scope()) {
			if symbol := p.symbol(object); wanted(symbol) {
				found = append(found, symbol)
			}
		}
	}
	return found
}

// calls returns the calls whose caller, or else whose callee, is the target.
func (p *program) calls(target types.Object, outgoing bool) (found []lsp.Call) {
	for name, callee := range p.info.Uses {
		function := p.functionAround(name.Pos())
		if _, isFunction := callee.(*types.Func); !isFunction || function == nil {
			continue
		}
		if caller := p.info.Defs[function.Name]; (outgoing && caller == target) || (!outgoing && callee == target) {
			site := p.location(name.Pos(), name.End()).Range
			found = append(found, lsp.Call{From: p.symbol(caller), To: p.symbol(callee), Sites: []document.Range{site}})
		}
	}
	return found
}
