package editor

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/headless"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/statedir"
)

// python is Python, with pyright.
type python struct{ standard }

func (python) server() headless.Spec {
	return headless.Spec{
		Name: "pyright", Command: []string{"pyright-langserver", "--stdio"}, Extensions: []string{"py", "pyi"},
		Get: "npm install -g pyright", Setup: pythonSetup, RegistersPulls: true,
	}
}

func (python) traits() traits { return traits{checksOnlyOpenFiles: true, renamesOnlyProject: true} }

// pythonSetup names the folders of the project's virtual environments. Given
// their interpreter instead, pyright would run it, and with it the packages' start-up files.
func pythonSetup(_, root string, files []string) (headless.Setup, error) {
	projects := []string{root}
	for _, file := range named(files, "pyproject.toml", "setup.py") {
		projects = append(projects, filepath.Dir(file))
	}
	paths := []string{}
	for _, project := range projects {
		for _, folder := range append(sitePackages(project), filepath.Join(project, "src"), project) {
			if folder != root && !slices.Contains(paths, folder) && statedir.Exists(folder) {
				paths = append(paths, folder)
			}
		}
	}
	analysis := lsp.Object{"extraPaths": paths}
	setup := headless.Setup{
		Sections: lsp.Object{"python": lsp.Object{"analysis": analysis}, "python.analysis": analysis},
		Inputs:   []string{filepath.Join(root, "pyrightconfig.json"), filepath.Join(root, "pyproject.toml")},
	}
	for _, path := range paths {
		if filepath.Base(path) == "site-packages" {
			setup.Inputs = append(setup.Inputs, path)
		}
	}
	return setup, nil
}

// sitePackages returns where the virtual environment in a folder has its packages, editable ones included.
func sitePackages(project string) (folders []string) {
	for _, name := range statedir.Names(project) {
		environment := filepath.Join(project, name)
		if !statedir.Exists(filepath.Join(environment, "pyvenv.cfg")) {
			continue
		}
		for _, version := range statedir.Names(filepath.Join(environment, "lib")) {
			site := filepath.Join(environment, "lib", version, "site-packages")
			folders = append(append(folders, site), editablePaths(site)...)
		}
		break
	}
	return folders
}

func editablePaths(site string) (folders []string) {
	for _, name := range statedir.Names(site) {
		if !strings.HasSuffix(name, ".pth") {
			continue
		}
		file, _ := document.ReadFile(filepath.Join(site, name))
		for line := range strings.Lines(file.Text) {
			if filepath.IsAbs(line) {
				folders = append(folders, strings.TrimSpace(line))
			}
		}
	}
	return folders
}

// Without settings that pick files, pyright loads all but the hidden ones.
func (python) analysed(_ context.Context, v *View, _ spot, files []string) []string {
	if len(files) <= maxOpened || statedir.Exists(v.Workspace.Abs("pyrightconfig.json")) {
		return nil
	}
	var settings struct {
		Tool struct {
			Pyright struct{ Include, Exclude []string }
		}
	}
	file, _ := document.ReadFile(v.Workspace.Abs("pyproject.toml"))
	if toml.Unmarshal([]byte(file.Text), &settings) != nil || settings.Tool.Pyright.Include != nil || settings.Tool.Pyright.Exclude != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(files), v.hidden)
}

// A stub, or an installed copy of the project's own package, has the module's name and folder.
func (python) isCounterpart(_ context.Context, _ *View, other, definition Location) bool {
	module := func(path string) string { return filepath.Base(filepath.Dir(path)) + "/" + moduleName(path) }
	copied := other.External != definition.External || filepath.Ext(other.File) != filepath.Ext(definition.File)
	return copied && module(other.File) == module(definition.File)
}

func (python) renameFrom(ctx context.Context, v *View, use spot) (spot, error) {
	return declarationOf(ctx, v, use)
}
