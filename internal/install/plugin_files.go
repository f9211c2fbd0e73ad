package install

import (
	"io/fs"
	"os"
	"path/filepath"

	sessionbridge "session-bridge"
)

// pluginBinary is where a plugin's launcher looks first.
func pluginBinary(folder string) string { return filepath.Join(folder, "build", "bridge") }

// writePlugin makes folder hold the embedded plugin and a copy of the program, and
// nothing else. Each file is replaced in one step, so live sessions' hooks go on working.
func writePlugin(folder, program string) error {
	wanted := map[string]bool{pluginBinary(folder): true, filepath.Dir(pluginBinary(folder)): true}
	binary, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	if err := replace(pluginBinary(folder), binary, 0o755); err != nil {
		return err
	}
	err = fs.WalkDir(sessionbridge.Plugin, ".", func(name string, entry fs.DirEntry, err error) error {
		if wanted[filepath.Join(folder, name)] = true; err != nil || entry.IsDir() {
			return err
		}
		data, err := sessionbridge.Plugin.ReadFile(name)
		if err != nil {
			return err
		}
		mode := fs.FileMode(0o644)
		if filepath.Dir(name) == "bin" {
			mode = 0o755
		}
		return replace(filepath.Join(folder, name), data, mode)
	})
	if err != nil {
		return err
	}
	return removeOthers(folder, wanted)
}

// silencePlugin leaves only a launcher that does nothing. A running client reports every hook whose plugin is gone.
func silencePlugin(folder string) error {
	launcher := filepath.Join(folder, "bin", "bridge")
	if err := replace(launcher, []byte("#!/bin/sh\n# bridge has been uninstalled.\n"), 0o755); err != nil {
		return err
	}
	return removeOthers(folder, map[string]bool{folder: true, filepath.Dir(launcher): true, launcher: true})
}

func removeOthers(folder string, wanted map[string]bool) error {
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || wanted[path] {
			return err
		}
		if err = os.RemoveAll(path); err == nil && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
}

func replace(path string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", data, mode); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
