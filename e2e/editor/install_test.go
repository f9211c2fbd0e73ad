package editor

import (
	"os"
	"path/filepath"
	"testing"

	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

func TestInstallPutsTheExtensionWhereAnEditorIsFound(t *testing.T) {
	inTurn(t)
	bed := testbed.New(t)
	editor := testbed.Program(t, "code-server")
	claudetty.Use(bed, modelapi.Start(t, func(modelapi.Request) modelapi.Reply { return modelapi.Say("Hello.") }))
	bed.Setenv("EXTENSIONS_GALLERY", "{}")

	bed.Bridge(bed.Root, "install", "--vsix", "only.vsix").Exits(0)
	equal(t, "the package exists", statedir.Exists(filepath.Join(bed.Root, "only.vsix")), true)
	home, err := os.ReadDir(bed.Home)
	testbed.Must(t, err)
	equal(t, "files that --vsix leaves in HOME", len(home), 0)

	installed := func() string { return bed.Run(bed.Command(bed.Root, editor, "--list-extensions")).Exits(0).Stdout }
	testbed.Contains(t, bed.Bridge(bed.Root, "install").Exits(0).Stdout, "Installed the extension with code-server")
	testbed.Contains(t, installed(), "bridge.session-bridge")
	testbed.Contains(t, bed.Bridge(bed.Root, "uninstall").Exits(0).Stdout, "Removed the extension")
	testbed.Lacks(t, installed(), "bridge.session-bridge")
}
