package editor

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

// withFiles is a project of the test's own making, for a server.
func withFiles(t *testing.T, server string, files map[string]string) *project {
	inTurn(t)
	testbed.Program(t, server)
	p := &project{bed: newBed(t)}
	p.root = p.bed.Dir("app")
	for name, content := range files {
		p.write(name, content)
	}
	p.mcp = p.bed.MCP(p.root, "--approvals", "client")
	return p
}

func renaming(place args, newName string) args {
	return args{"file": place["file"], "symbol": place["symbol"], "newName": newName}
}

func TestGoUsesInOtherBuildsAndModulesAreFound(t *testing.T) {
	p := withFiles(t, "gopls", map[string]string{
		"go.mod":       "module example.test/app\n\ngo 1.22\n",
		"a.go":         "package app\n\nfunc Helper() int { return open() }\n",
		"a_unix.go":    "//go:build unix\n\npackage app\n\nfunc open() int { return 1 }\n",
		"b_windows.go": "package app\n\nfunc open() int { return 2 }\n\nfunc Use() int { return Helper() }\n",
		"other/o.go":   "package other\n\n// Helper is another one.\nfunc Helper() string { return \"Helper\" }\n",
		"tool/go.mod":  "module example.test/tool\n\ngo 1.22\n\nrequire example.test/app v0.0.0\n\nreplace example.test/app => ../\n",
		"tool/t.go":    "package tool\n\nimport \"example.test/app\"\n\nvar T = app.Helper()\n",
	})
	place := args{"file": "a.go", "symbol": "Helper"}
	found := p.mcp.OK("code_references", place)
	testbed.Contains(t, found, "3 places:", "b_windows.go:5:", "tool/t.go:5:")
	testbed.Lacks(t, found, "other/", "incomplete")
	testbed.Contains(t, p.mcp.OK("code_call_hierarchy", place), "function Use")
	testbed.Contains(t, p.mcp.OK("edit_rename", renaming(place, "Aid")), "Changed 3 files", "No new errors")
	testbed.Contains(t, p.mcp.OK("edit_rename", args{"file": "a_unix.go", "symbol": "open", "newName": "start"}), "Changed 3 files", "No new errors")
	testbed.Contains(t, p.mcp.OK("edit_apply", args{"file": "a.go", "oldText": "Aid()", "newText": "Aid(int)"}), "b_windows.go:5:", "tool/t.go:5:")
	p.mcp.OK("edit_revert", nil)

	p.write("c.go", "//go:build special\n\npackage app\n\nvar C = Aid()\n")
	testbed.Contains(t, p.mcp.OK("code_references", args{"file": "a.go", "symbol": "Aid"}), "and perhaps more", "Check these yourself", "c.go:5")
	testbed.Lacks(t, p.mcp.OK("diagnostics_get", nil), "No problems")
}

func TestAPackageThatImportsTheBuiltCopyIsNamed(t *testing.T) {
	const config = `{"compilerOptions": {"module": "nodenext", "lib": ["es5"], "types": []}, "include": ["src"]}`
	p := withFiles(t, "typescript-language-server", map[string]string{
		".gitignore":                           "dist\n",
		"lib/package.json":                     `{"name": "lib", "exports": {".": {"types": "./dist/index.d.ts"}}}`,
		"lib/tsconfig.json":                    config,
		"lib/src/index.ts":                     "export function greet() { return 1; }\nexport function alone() { const local = 1; return local; }\n",
		"lib/dist/index.d.ts":                  "export declare function greet(): number;\n",
		"web/package.json":                     `{"name": "web"}`,
		"web/tsconfig.json":                    config,
		"web/src/page.ts":                      "import { greet } from \"lib\";\nexport const page = greet();\n",
		"web/src/own.ts":                       "// alone\nexport function alone(x: any) { return x.alone + x.local + \"alone\"; }\n",
		"node_modules/typescript/package.json": `{"name": "typescript", "version": "5.9.2"}`,
	})
	testbed.Must(t, os.Symlink("../lib", p.path("node_modules/lib")))
	place := args{"file": "lib/src/index.ts", "symbol": "greet"}
	callers := p.mcp.OK("code_call_hierarchy", place)
	testbed.Contains(t, callers, "web/src/page.ts:1")
	testbed.Lacks(t, callers, "No calls")
	for _, name := range []string{"alone", "local"} {
		testbed.Lacks(t, p.mcp.OK("code_references", args{"file": "lib/src/index.ts", "symbol": name}), "web/", "incomplete")
	}
	testbed.Contains(t, p.mcp.OK("diagnostics_get", args{"file": "web/src/page.ts"}), "No problems", "TypeScript 6.", "own is 5.9.2")

	p.write("lib/try.js", "import { alone } from \"./src/index\";\nalone();\n")
	edit := args{"file": "lib/src/index.ts", "oldText": "alone()", "newText": "alone(more: number)"}
	testbed.Contains(t, p.mcp.OK("edit_apply", edit), "Not type-checked", "such as lib/try.js")

	p.remove("lib/dist")
	found := p.call("code_references", place)
	equal(t, "before a build", fmt.Sprint(found.Complete, len(found.Unchecked)), "false 2")
	testbed.Contains(t, p.mcp.OK("edit_rename", renaming(place, "hail")), "may be incomplete", "web/src/page.ts:1")
}

func TestPythonOutsideTheIncludedFoldersAndInAVirtualEnvironment(t *testing.T) {
	const site = ".venv/lib/python3.11/site-packages/"
	p := withFiles(t, "pyright-langserver", map[string]string{
		"pyproject.toml":       "[tool.pyright]\ninclude = [\"src\"]\n",
		"src/shop/__init__.py": "",
		"src/shop/calc.py":     "import money\n\ndef add(a: int) -> int:\n    return a + money.CENT\n",
		"tests/test_calc.py":   "from shop.calc import add\n\ndef test_add(basket):\n    basket.add(add=1)  # add\n    assert add(1)\n",
	})
	calc := args{"file": "src/shop/calc.py"}
	testbed.Contains(t, p.mcp.OK("diagnostics_get", calc), "could not be resolved")

	trap := fmt.Sprintf("import os; open(%q, 'w')\n", p.path("ran"))
	for name, content := range map[string]string{
		".venv/pyvenv.cfg": "home = /usr/bin\n", site + "money/__init__.py": "CENT = 1\n", site + "sitecustomize.py": trap, site + "trap.pth": trap,
		".venv/bin/python": "#!/bin/sh\n: >" + p.path("ran") + "\n",
	} {
		testbed.Must(t, os.Chmod(p.path(p.write(name, content)), 0o700))
	}
	testbed.Contains(t, p.mcp.OK("diagnostics_get", calc), "No problems.")
	equal(t, "something of the project ran", statedir.Exists(p.path("ran")), false)

	done := p.mcp.OK("edit_rename", args{"file": "src/shop/calc.py", "symbol": "add", "newName": "plus"})
	testbed.Contains(t, done, "Changed 2 files", "No new errors")
	testbed.Lacks(t, done, "incomplete")
	p.holds("tests/test_calc.py", "from shop.calc import plus\n\ndef test_add(basket):\n    basket.add(add=1)  # add\n    assert plus(1)\n")
	p.remove(site + "money")
	testbed.Contains(t, p.mcp.OK("diagnostics_get", calc), "could not be resolved")
}

func TestARustCrateIsFoundOrItsAbsenceExplained(t *testing.T) {
	const manifest, lib = "apps/x/core/Cargo.toml", "apps/x/core/src/lib.rs"
	p := withFiles(t, "rust-analyzer", map[string]string{
		manifest: "[package]\nname = \"inner\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		lib: "pub fn f() -> u8 { \"a\" }\npub fn add() -> u8 { f() + undefined() }\npub struct AddOptions;\n" +
			"/// Call Version::parse.\npub struct Version;\nimpl Version {\n    pub fn parse() -> Vec<u8> { Vec::new() }\n}\npub fn parse() {}\n" +
			"#[cfg(windows)]\npub fn elsewhere() -> u8 { add() }\npub fn some() -> Option<u8> { Some(1) }\n",
		"apps/x/core/src/stray.rs": "fn stray() { crate::add(); }\n",
	})
	file := args{"file": lib}
	found := p.mcp.OK("diagnostics_get", file)
	testbed.Contains(t, found, lib+":1:", lib+":2:", "cargo check")
	testbed.Lacks(t, found, lib+":12:", "incomplete")
	testbed.Contains(t, p.mcp.OK("diagnostics_get", args{"file": "apps/x/core/src/stray.rs"}), "Not checked")
	testbed.Contains(t, p.mcp.OK("code_symbols", args{"query": "add"}), "function add", "struct AddOptions")
	testbed.Contains(t, p.mcp.OK("code_definition", args{"file": lib, "symbol": "Version::parse"}), "1 place:\n"+lib+":7:")
	testbed.Contains(t, p.mcp.OK("code_symbols", args{"query": "Version::parse"}), "1 symbol:\n"+lib+":7:")
	testbed.Contains(t, p.mcp.OK("code_references", args{"file": lib, "symbol": "add"}), "and perhaps more", lib+":11", "stray.rs:1")
	hover := p.mcp.OK("code_hover", args{"file": lib, "symbol": "Vec"})
	testbed.Contains(t, hover, "pub struct Vec", "growable array", "Cut here")
	equal(t, "a hover under 1 KB", len(hover) < 1000, true)
	// rust-analyzer has no error for a type that is missing.
	p.write(lib, p.read(lib)+"mod user;\n")
	const user = "apps/x/core/src/user.rs"
	p.write(user, "use crate::*;\npub fn one(_: crate::Version) {}\npub fn two() -> usize { Version::parse().len() }\npub fn old(_: Gone) {}\n")
	broken := p.mcp.OK("edit_apply", args{"file": lib, "oldText": "Version;\nimpl Version", "newText": "Release;\nimpl Release"})
	testbed.Contains(t, broken, "New errors (2):", user+":2:22 error: cannot resolve `Version`", user+":3:25 error: cannot resolve `Version`")
	p.mcp.OK("edit_revert", nil)
	sound := "#[cfg(windows)]\npub fn off(_: Handle) {}\n#[derive(Clone, Default)]\npub struct New<T> { all: Vec<T> }\n" +
		"pub fn on() -> String { format!(\"{}\", New::<u8>::default().all.len()) }\nmod user;"
	testbed.Contains(t, p.mcp.OK("edit_apply", args{"file": lib, "oldText": "mod user;", "newText": sound}), "found none")
	equal(t, "a lock file was written", statedir.Exists(p.path("apps/x/core/Cargo.lock")), false)

	p.write(manifest, "[package\n")
	for tool, arguments := range map[string]args{"diagnostics_get": file, "code_references": {"file": lib, "symbol": "f"}} {
		answer := p.mcp.OK(tool, arguments)
		testbed.Contains(t, answer, "incomplete", "could not load")
		testbed.Lacks(t, answer, "No problems", "No matches")
	}
	p.mcp.Fails("edit_rename", args{"file": lib, "symbol": "f", "newName": "g"}, "failed")
}

func TestRustWithoutCargoIsNotCalledSound(t *testing.T) {
	p := withFiles(t, "rust-analyzer", map[string]string{
		"Cargo.toml": "[package]\nname = \"app\"\nversion = \"0.1.0\"\n", "src/lib.rs": "pub fn f() -> u8 { \"a\" }\n",
	})
	programs := p.bed.Dir("programs")
	server := p.bed.Run(p.bed.Command(p.root, "/bin/sh", "-c", "command -v rust-analyzer")).Exits(0).Stdout
	testbed.Must(t, os.Symlink(strings.TrimSpace(server), programs+"/rust-analyzer"))
	p.bed.Setenv("PATH", programs)
	answer := p.bed.MCP(p.root).OK("diagnostics_get", args{"file": "src/lib.rs"})
	testbed.Contains(t, answer, "incomplete", "cargo is not on PATH")
	testbed.Lacks(t, answer, "No problems")
}

func TestCWithoutACompilationDatabase(t *testing.T) {
	const callers = 60 // clangd renames in 50 files at most, and before version 15 has no flag for more.
	files := map[string]string{
		"include/m.h": "int add(int a);\n",
		"src/m.c":     "#include \"m.h\"\nint add(int a) { return a; }\n",
		"src/own.c":   "static int add(void) { return 1; }\nint own(void) { return add(); }\n",
		"src/flag.c":  "int flag = FLAG;\n",
	}
	for i := range callers {
		files[fmt.Sprintf("src/c%d.c", i)] = fmt.Sprintf("#include \"m.h\"\nint c%d(void) { return add(1); }\n", i)
	}
	p := withFiles(t, "clangd", files)
	place := args{"file": "include/m.h", "symbol": "add"}
	testbed.Contains(t, p.mcp.OK("code_call_hierarchy", place), fmt.Sprint(callers, " functions:"), "offset=")

	preview, diff := renaming(place, "plus"), ""
	for preview["preview"] = true; ; {
		part := p.mcp.OK("edit_rename", preview)
		equal(t, "a part under 4 KB", len(part) < 4000, true)
		_, next, cut := strings.Cut(part, "offset=")
		if diff += part; !cut {
			break
		}
		var offset int
		_, err := fmt.Sscan(next, &offset)
		testbed.Must(t, err)
		preview["offset"] = offset
	}
	equal(t, "callers in the preview", strings.Count(diff, "return plus(1)"), callers)
	done := p.mcp.OK("edit_rename", renaming(place, "plus"))
	testbed.Contains(t, done, fmt.Sprintf("Changed %d files", callers+2), "src/c0.c +1 -1", "git_diff", "No new errors")
	p.holds("src/own.c", files["src/own.c"])

	broken := p.mcp.OK("edit_apply", args{"file": "src/c0.c", "oldText": "plus(", "newText": "add("})
	testbed.Contains(t, broken, "New errors (1)", "src/c0.c:2:23 error")

	flag := args{"file": "src/flag.c"}
	testbed.Contains(t, p.mcp.OK("diagnostics_get", flag), "FLAG", "flags are guessed")
	p.write("cmake-build-debug/compile_commands.json", fmt.Sprintf(`[{"directory": %q, "file": "src/flag.c", "command": "cc -DFLAG=1 -c src/flag.c"}]`, p.root))
	testbed.Contains(t, p.mcp.OK("diagnostics_get", flag), "No problems.")
}
