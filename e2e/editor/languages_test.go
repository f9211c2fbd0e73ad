package editor

import (
	"fmt"
	"io/fs"
	"os"
	"strings"

	"session-bridge/internal/testbed"
)

// language is what differs between the sample projects, which declare the same names in the same files.
type language struct {
	extension, server string
	// caller is a file that calls AddNumbers from a function Caller%d.
	caller string
	// farCaller calls it from a folder of its own.
	farCaller string
	// constant is a file that gives a constant %s of type number the value %s.
	constant string
	// unopenedUser uses such a constant, Unopened, from the file of that name.
	unopenedUser string
	// dependency is a name in app that lies outside the project.
	dependency string
	// wide is a file in which %s stands after accents, CJK and emoji, with a BOM, CRLF and no final line break. wideUser uses it.
	wide, wideUser string
	// installer is module %d of five that export Install. installUser imports the third.
	installer, installUser string
	// unimported lacks an import, which a quick fix with fixTitle adds.
	unimported, fixTitle string
	extractTitle         string
	untidy, tidy         string
	// signature, shapeKind and extracted are what a hover, an outline and the refactoring give, where that differs from Go.
	signature, shapeKind, extracted string
	// undefined is the message for any unknown name, from a server that does not quote it.
	undefined string
}

var golang = language{
	extension: "go", server: "gopls", dependency: "RuneCountInString",
	caller:       "package shop\n\nfunc Caller%d() int { return AddNumbers(1, 1) }\n",
	farCaller:    "package far\n\nimport shop \"example.test/shop/src\"\n\nvar Far = shop.AddNumbers(1, 1)\n",
	constant:     "package shop\n\nconst %s int = %s\n",
	unopenedUser: "package shop\n\nvar Used = Unopened\n",
	wide:         "\ufeffpackage shop; var Größe, 名前, %[1]s = \"é😀\", \"漢字\", 1\r\n\r\nvar Wide = len(\"é😀漢\") + %[1]s\r\nvar Last = %[1]s",
	wideUser:     "\ufeffpackage shop; var Other = len(\"😀😀\") + %s\r\n",
	installer:    "package m%d\n\nfunc Install() int { return 1 }\n",
	installUser:  "package shop\n\nimport \"example.test/shop/src/m3\"\n\nvar Installed = m3.Install()\n",
	unimported:   "package shop\n\nvar Fixed = utf16.IsSurrogate(1)\n", fixTitle: `Add import:  "unicode/utf16"`,
	extractTitle: "Extract function",
	untidy:       "package shop\n\nfunc   Tidy( )  int {\nreturn 1\n}\n", tidy: "package shop\n\nfunc Tidy() int {\n\treturn 1\n}\n",
}

var typescript = language{
	extension: "ts", server: "typescript-language-server", dependency: "toUpperCase",
	caller:       "import * as calc from \"./calc\";\n\nexport function Caller%d() { return calc.AddNumbers(1, 1); }\n",
	farCaller:    "import * as calc from \"../calc\";\n\nexport const Far = calc.AddNumbers(1, 1);\n",
	constant:     "// A constant.\n\nexport const %s: number = %s;\n",
	unopenedUser: "import { Unopened } from \"./unopened\";\n\nexport const Used = Unopened;\n",
	wide:         "\ufeffexport const Größe = \"é😀\", 名前 = \"漢字\", %[1]s = 1;\r\n\r\nexport const Wide = \"é😀漢\".length + %[1]s;\r\nexport const Last = %[1]s",
	wideUser:     "\ufeff/* 😀😀 */ import { %[1]s } from \"./wide\";\r\nexport const Other = %[1]s + 1;\r\n",
	installer:    "// Module %d.\n\nexport function Install() { return 1; }\n",
	installUser:  "// Uses one module.\n\nimport { Install } from \"./m3/m\";\n\nexport const Installed = Install();\n",
	unimported:   "export {};\n\nexport const Fixed = Report();\n", fixTitle: `Add import from "./report"`,
	extractTitle: "Extract to function in module scope",
	untidy:       "export function   Tidy( ) {\n  const one=1;\n  return one;\n}\n", tidy: "export function Tidy() {\n  const one = 1;\n  return one;\n}\n",
}

var rust = language{
	extension: "rs", server: "rust-analyzer", dependency: "is_char_boundary", undefined: "no such value", extracted: "let var_name = ",
	caller:       "use crate::calc;\n\npub fn Caller%d() -> i32 { calc::AddNumbers(1, 1) }\n",
	farCaller:    "use crate::calc;\n\npub fn Far() -> i32 { calc::AddNumbers(1, 1) }\n",
	constant:     "// A constant.\n\npub const %s: i32 = %s;\n",
	unopenedUser: "use crate::unopened::Unopened;\n\npub fn Used() -> i32 { Unopened }\n",
	wide:         "\ufeffpub const Größe: &str = \"é😀漢\"; pub const %[1]s: usize = 1;\r\n\r\npub const Wide: usize = \"é😀漢\".len() + %[1]s;\r\npub const Last: usize = %[1]s;",
	wideUser:     "\ufeff/* 😀😀 */ use crate::wide::%[1]s;\r\npub const Other: usize = %[1]s + 1;\r\n",
	installer:    "// Module %d.\n\npub fn Install() -> i32 { 1 }\n",
	installUser:  "// Uses one module.\n\nuse crate::m3_m::Install;\n\npub fn Installed() -> i32 { Install() }\n",
	unimported:   "// It has no import yet.\n\npub fn Fixed() -> i32 { Total() }\n", fixTitle: "Import `crate::app::Total`",
	extractTitle: "Extract into variable",
	untidy:       "pub fn   Tidy( )->i32{\n1\n}\n", tidy: "pub fn Tidy() -> i32 {\n    1\n}\n",
}

// cpp is a library of headers alone, without a compilation database.
var cpp = language{
	extension: "hpp", server: "clangd", dependency: "toupper", signature: "AddNumbers(int a", shapeKind: "class", extracted: "extracted(a, b)",
	caller:       "#include \"calc.hpp\"\n\ninline int Caller%d() { return AddNumbers(1, 1); }\n",
	farCaller:    "#include \"../calc.hpp\"\n\nconst int Far = AddNumbers(1, 1);\n",
	constant:     "// A constant.\n\ninline int %s() { return %s; }\n",
	unopenedUser: "#include \"unopened.hpp\"\n\nconst int Used = Unopened();\n",
	wide:         "\ufeffconst int Größe = sizeof(\"é😀漢\"), %[1]s = 1;\r\n\r\nconst int Wide = sizeof(\"é😀漢\") + %[1]s;\r\nconst int Last = %[1]s;",
	wideUser:     "\ufeff#include \"wide.hpp\"\r\nconst int Other = sizeof(\"😀😀\") + %s;\r\n",
	installer:    "namespace m%d {\n\ninline int Install() { return 1; }\n}\n",
	installUser:  "// Uses one module.\n\n#include \"m3/m.hpp\"\n\nconst int Installed = m3::Install();\n",
	unimported:   "// It has no import yet.\nconst int Count = 1;\nconst int Fixed = Cuont;\n", fixTitle: "change 'Cuont' to 'Count'",
	extractTitle: "Extract to function",
	untidy:       "inline int   Tidy( ) {\nreturn 1;\n}\n", tidy: "inline int Tidy() { return 1; }\n",
}

// declareModules lists every source file in the Rust sample's root module, as its author would after adding or removing one.
func (p *project) declareModules() {
	if p.extension != "rs" {
		return
	}
	root := "#![allow(warnings)]\n"
	testbed.Must(p.bed.T, fs.WalkDir(os.DirFS(p.root), "src", func(file string, _ fs.DirEntry, err error) error {
		if name, ok := strings.CutSuffix(strings.TrimPrefix(file, "src/"), ".rs"); ok {
			root += fmt.Sprintf("#[path = %q]\npub mod %s;\n", file, strings.ReplaceAll(name, "/", "_"))
		}
		return err
	}))
	p.bed.Write(p.path("lib.rs"), root)
}
