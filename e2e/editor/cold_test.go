package editor

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

// chain is a project in which each module uses the one before it.
type chain struct {
	server  string
	modules int
	// file names a module. Its text takes its own number, the one before, its function's name, type and value.
	file, first, text string
	// types are a type and a value of it, for a number and for a string.
	types [2][2]string
	// config is a file of settings, with two texts that give different errors.
	config  string
	configs [2]string
	others  map[string]string
}

// noCore spares each cold server the standard library.
const noCore = "#![feature(no_core)]\n#![no_core]\n"

var chains = []chain{
	{
		server: "pyright-langserver", modules: 40, file: "m%d.py", first: "def f0() -> int:\n    return 0\n",
		text:   "import os\nfrom m%[2]d import f%[2]d\n\nUSED: int = f%[2]d() + len(os.sep)\n\ndef %[3]s() -> %[4]s:\n    return %[5]s\n",
		types:  [2][2]string{{"int", "1"}, {"str", `"a"`}},
		config: "pyrightconfig.json", configs: [2]string{"{}", `{"reportAttributeAccessIssue": "warning"}`},
	},
	{
		server: "typescript-language-server", modules: 8, file: "m%d.ts", first: "export function f0() { return 0; }\n",
		text:   "import { f%[2]d } from \"./m%[2]d\";\nconst used: number = f%[2]d();\nexport function %[3]s(): %[4]s { return %[5]s; }\n",
		types:  [2][2]string{{"number", "1"}, {"string", `"a"`}},
		config: "tsconfig.json", configs: [2]string{`{"compilerOptions": {"lib": ["es5"]}}`, `{"compilerOptions": {"lib": ["es5"], "noUnusedLocals": true}}`},
	},
	{
		server: "gopls", modules: 8, file: "m%d/m%[1]d.go", first: "package m0\n\nfunc F0() int { return 0 }\n",
		text:   "package m%[1]d\n\nimport \"app/m%[2]d\"\n\nvar Used int = min(m%[2]d.F%[2]d(), 1)\n\nfunc %[3]s() %[4]s { return %[5]s }\n",
		types:  [2][2]string{{"int", "1"}, {"string", `"a"`}},
		config: "go.mod", configs: [2]string{"module app\n\ngo 1.22\n", "module app\n\ngo 1.20\n"},
	},
	{
		server: "clangd", modules: 6, file: "m%d.h", first: "int f0(void);\n",
		text:   "#include \"m%[2]d.h\"\n_Static_assert(sizeof f%[2]d() == 4, \"\");\nstatic %[4]s %[3]s(void) { return %[5]s; }\n",
		types:  [2][2]string{{"int", "1"}, {"char", "'a'"}},
		config: "compile_flags.txt", configs: [2]string{"-xc\n", "-xc\n-Dchar=int\n"},
	},
	{
		server: "rust-analyzer", modules: 4, file: "src/m%d.rs", first: "pub fn f0() -> u8 { 0 }\n",
		text:   "pub fn used() -> u8 { crate::m%[2]d::f%[2]d() }\npub fn %[3]s() -> %[4]s { %[5]s }\n",
		types:  [2][2]string{{"u8", "1"}, {"bool", "true"}},
		config: "src/lib.rs", configs: [2]string{noCore + "mod m0;\nmod m1;\nmod m2;\nmod m3;\n", noCore + "mod m0;\nmod m2;\nmod m3;\n"},
		others: map[string]string{"Cargo.toml": "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"},
	},
}

// module has three forms: a sound one, one whose function has another type, and one where it has another name.
func (c chain) module(i, form int) string {
	name := map[bool]string{false: "f", true: "F"}[c.server == "gopls"] + strconv.Itoa(i) + map[int]string{2: "x"}[form]
	return fmt.Sprintf(c.text, i, i-1, name, c.types[form%2][0], c.types[form%2][1])
}

// SEED chooses other steps.
func TestWarmDiagnosticsEqualAColdServers(t *testing.T) {
	t.Parallel()
	seed, _ := strconv.ParseUint(os.Getenv("SEED"), 10, 64)
	for _, c := range chains {
		t.Run(c.server, func(t *testing.T) {
			files := map[string]string{fmt.Sprintf(c.file, 0): c.first, c.config: c.configs[0]}
			maps.Copy(files, c.others)
			for i := 1; i < c.modules; i++ {
				files[fmt.Sprintf(c.file, i)] = c.module(i, 0)
			}
			p, random := withFiles(t, c.server, files), rand.New(rand.NewPCG(seed, 1))
			testbed.Contains(t, p.mcp.OK("diagnostics_get", nil), "No problems.")
			broken := false
			for round := range 3 {
				if round == 2 {
					p.write(c.config, c.configs[1])
					p.mcp.OK("diagnostics_get", nil)
				}
				for range 4 {
					t.Log(c.step(p, random))
				}
				if round == 0 { // Whatever the seed, there is an error to compare.
					p.write(fmt.Sprintf(c.file, 1), c.module(1, 1))
					p.write(fmt.Sprintf(c.file, 2), c.module(2, 0))
				}
				warm, cold := p.mcp.OK("diagnostics_get", nil), p.bed.MCP(p.root)
				if want := cold.OK("diagnostics_get", nil); warm != want {
					t.Fatalf("with SEED=%d, the warm server says\n%s\nand a cold one\n%s", seed, warm, want)
				}
				cold.Kill()
				broken = broken || strings.Contains(warm, "error: ")
			}
			equal(t, "some round had errors to compare", broken, true)
		})
	}
}

// step makes one random change, and says which.
func (c chain) step(p *project, random *rand.Rand) string {
	i := 1 + random.IntN(c.modules-1)
	file, text := fmt.Sprintf(c.file, i), c.module(i, random.IntN(3))
	kind := random.IntN(6)
	if kind == 0 || !statedir.Exists(p.path(file)) {
		return "write " + p.write(file, text)
	} else if kind == 1 {
		p.remove(file)
		return "remove " + file
	}
	if text == p.read(file) {
		text += "\n"
	}
	if p.mcp.OK("edit_apply", args{"file": file, "oldText": p.read(file), "newText": text}); kind > 3 {
		return "edit " + file
	}
	p.mcp.OK("edit_revert", nil)
	return "edit and revert " + file
}
