package workspace_test

import (
	"os"
	"path/filepath"
	"testing"

	"session-bridge/internal/fault"
	"session-bridge/internal/testbed"
	"session-bridge/internal/workspace"
)

func TestResolve(t *testing.T) {
	bed := testbed.New(t)
	root := bed.Dir("secrets/app")
	for _, file := range []string{"src/a.go", ".env", "plain.txt", "../app2/b.go", "../lib/c.go"} {
		bed.Write(filepath.Join(root, file), "x")
	}
	for link, target := range map[string]string{
		"secrets/app/in":         "src",
		"secrets/app/out":        "../app2",
		"secrets/app/dangling":   "../app2/new.go",
		"secrets/app/notes.txt":  ".env",
		"secrets/app/.env.local": "plain.txt",
		"secrets/app/loop":       "loop",
		"alias":                  root,
	} {
		testbed.Must(t, os.Symlink(target, filepath.Join(bed.Root, link)))
	}
	space := workspace.Workspace{Root: root, Others: []string{bed.Dir("secrets/lib")}}

	for file, want := range map[string]string{
		"src/a.go":                    "src/a.go",
		"in/a.go":                     "src/a.go",
		"in/new/deep.go":              "src/new/deep.go",
		"src/../plain.txt":            "plain.txt",
		"../lib/c.go":                 "../lib/c.go",
		"loop":                        "loop",
		"src/environment.go":          "src/environment.go",
		"id_rsa_test.go":              "id_rsa_test.go",
		"src/secrets.go":              "src/secrets.go",
		bed.Root + "/alias/plain.txt": "plain.txt",
	} {
		if got, err := space.Resolve(file); err != nil || got != filepath.Join(root, want) {
			t.Errorf("Resolve(%q) = %q, %v; want %q", file, got, err, want)
		}
	}
	for _, file := range []string{
		"../app2/b.go", root + "2/b.go", "out/b.go", "out/new.go", "dangling", "..",
		".env", ".ENV.production", "notes.txt", ".env.local", "prod.env", "src/secrets/db.yml",
		"tls/server.key", "tls/server.key.bak", "id_ed25519", ".git/config", ".envs/production",
	} {
		if got, err := space.Resolve(file); !fault.Is(err, fault.Denied) {
			t.Errorf("Resolve(%q) = %q, %v; want denied", file, got, err)
		}
	}
	for _, file := range []string{"", "a\x00b"} {
		if _, err := space.Resolve(file); !fault.Is(err, fault.InvalidArgument) {
			t.Errorf("Resolve(%q): %v; want invalid_argument", file, err)
		}
	}
}

func TestAroundStopsAtTheNearestWorktree(t *testing.T) {
	bed := testbed.New(t)
	bed.Dir("main/.git")
	bed.Write("main/trees/fix/.git", "gitdir: ../../.git/worktrees/fix\n")
	for folder, want := range map[string]string{"main/src": "main", "main/trees/fix/src": "main/trees/fix", "loose/sub": "loose/sub"} {
		if got := workspace.Around(bed.Dir(folder)).Root; got != filepath.Join(bed.Root, want) {
			t.Errorf("Around(%s) = %s, want %s", folder, got, want)
		}
	}
}
