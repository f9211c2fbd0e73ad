package spawn

import (
	"path/filepath"
	"testing"

	"session-bridge/internal/testbed"
)

func TestAWorkerStartsWhereItsSpawnerIsInTheCheckout(t *testing.T) {
	bed := testbed.New(t)
	bed.Write("app/web/page.html", "")
	bed.Write("lib/lib.go", "")
	bed.Run(bed.Command(bed.Root, "sh", "-ec", `
		git() { command git -c user.name=test -c user.email=test@example.com -c protocol.file.allow=always "$@"; }
		for each in lib app; do git -C $each init -q; git -C $each add .; git -C $each commit -qm first; done
		git -C app submodule add -q ../lib vendor/lib; mkdir app/untracked`)).Exits(0)
	for from, want := range map[string]string{
		"app": "app-fix", "app/web": "app-fix/web", "app/untracked": "app-fix", "app/vendor/lib": "app/vendor/lib-fix",
	} {
		tree, err := planWorktree(t.Context(), filepath.Join(bed.Root, from), "fix")
		testbed.Must(t, err)
		if got := filepath.Join(tree.path, tree.subfolder); got != filepath.Join(bed.Root, want) {
			t.Errorf("from %s the worker starts in %s, and not in %s", from, got, want)
		}
	}
}
