package editor

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/headless"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/statedir"
)

// clang is C and C++, with clangd.
type clang struct{ standard }

const compilationDatabase = "compile_commands.json"

func (clang) server() headless.Spec {
	return headless.Spec{
		Name: "clangd", Formats: true, Extensions: []string{"c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"},
		// Its background index would be written into the project.
		Command: []string{"clangd", "--background-index=false", "--log=error"}, Flags: clangFlags,
		Get:   "apt install clangd, or brew install llvm",
		Setup: clangSetup, ParsesOnOpen: true,
		Isolated: func(path string) bool {
			return slices.Contains([]string{"c", "cc", "cpp", "cxx", "o", "d", "a", "so", "md", "txt", "log"}, language.Extension(path))
		},
	}
}

// clangFlags lifts the limits that this version has a flag for. It would not start with one that it does not know.
func clangFlags(program string) []string {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	help, _ := exec.CommandContext(ctx, program, "--help-hidden").Output()
	return slices.DeleteFunc([]string{"--use-dirty-headers", "--rename-file-limit=0", "--limit-references=0", "--limit-results=0"}, func(flag string) bool {
		return !strings.Contains(string(help), strings.TrimSuffix(flag, "0"))
	})
}

func (clang) traits() traits {
	return traits{
		knowsOnlyOpenFiles: true, tooManyFiles: "exceeds the max limit", editCommands: []string{"clangd.applyFix", "clangd.applyTweak"},
		// Before version 16, a call of a C function that nothing declares is only a warning.
		errorCodes: []string{"-Wimplicit-function-declaration"},
	}
}

func clangSetup(_, root string, files []string) (headless.Setup, error) {
	setup := headless.Setup{
		Options: lsp.Object{"fallbackFlags": guessFlags(root, files)},
		Inputs:  append(named(files, compilationDatabase, "compile_flags.txt", ".clangd"), filepath.Join(root, compilationDatabase)),
	}
	if database := findDatabase(root); database != "" {
		setup.Options["compilationDatabasePath"], setup.Inputs = filepath.Dir(database), append(setup.Inputs, database)
	}
	return setup, nil
}

// findDatabase looks in the root, and in the usual build folders, of which clangd knows only one.
func findDatabase(root string) string {
	folders := []string{root}
	for _, name := range statedir.Names(root) {
		if folder := filepath.Join(root, name); name == "out" || strings.Contains(strings.ToLower(name), "build") {
			folders = append(folders, folder)
			for _, inner := range statedir.Names(folder) {
				folders = append(folders, filepath.Join(folder, inner))
			}
		}
	}
	for _, folder := range folders {
		if database := filepath.Join(folder, compilationDatabase); statedir.Exists(database) {
			return database
		}
	}
	return ""
}

// guessFlags lets a file without a compile command find the project's headers.
func guessFlags(root string, files []string) (flags []string) {
	const mostFolders = 300
	folders, onlyC := []string{root}, true
	for _, path := range files {
		switch extension := language.Extension(path); {
		case language.Family(path) != "cpp":
		case extension[0] != 'h':
			onlyC = onlyC && extension == "c"
		default:
			onlyC = onlyC && extension == "h"
			if above, _, found := strings.Cut(path[min(len(root), len(path)):], "/include/"); found {
				folders = append(folders, root+above+"/include")
			}
			folders = append(folders, filepath.Dir(path))
		}
	}
	slices.SortFunc(folders, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	folders = slices.Compact(folders)
	for _, folder := range folders[:min(len(folders), mostFolders)] {
		// These come last, so that a header such as time.h does not hide the system's.
		flags = append(flags, "-idirafter", folder)
	}
	if onlyC {
		// A header would be read as C++, where its functions are different ones.
		flags = append(flags, "-xc")
	}
	return flags
}

func (clang) importers(ctx context.Context, search *importSearch, path string) []string {
	return search.importing(ctx, path, filepath.Base(path))
}

func (clang) noteCaveats(_ context.Context, v *View, path string, ours bool, problems []backend.Problem) {
	if ours && len(problems) > 0 && findDatabase(v.Workspace.Root) == "" &&
		v.folderWith(filepath.Dir(path), compilationDatabase, "build/"+compilationDatabase, "compile_flags.txt") == "" {
		v.note("There is no %s, so the compiler's flags are guessed, and a problem may come from that.", compilationDatabase)
	}
}
