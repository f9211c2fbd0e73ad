package clients

import (
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/nvimbed"
)

func TestNeovimAsksWithoutTakingKeys(t *testing.T) {
	bed := testbed.New(t)
	bed.Write("app/notes.txt", "one two three four\n")
	neovim := nvimbed.Start(bed, bed.Dir("app"), "")
	client := bed.MCP(bed.Dir("app"))
	capitalise := func(word string) testbed.Args {
		return testbed.Args{"file": "notes.txt", "oldText": word, "newText": strings.ToUpper(word)}
	}
	awaitQuestion := func(text string, up bool) {
		testbed.Eventually(t, "the question to come or go", func() bool {
			return up == strings.Contains(neovim.Lua(t, `return vim.tbl_map(function(w) return vim.fn.getbufline(vim.fn.winbufnr(w), 1, '$') end, vim.api.nvim_list_wins())`), text)
		})
	}
	testbed.Contains(t, client.Fails("edit_apply", capitalise("one"), "denied"), "permissions.edit")
	neovim.AttachScreen(t)

	withdrawn := client.Begin("edit_apply", capitalise("one"))
	awaitQuestion("oldText: one", true)
	neovim.Keys(t, "y<Esc><CR>")
	withdrawn.Cancel()
	awaitQuestion("oldText: one", false)

	for _, step := range [][3]string{{"one", "Deny", "did not approve"}, {"two", "Allow", "Changed"}, {"three", "AllowSession", "Changed"}} {
		call := client.Begin("edit_apply", capitalise(step[0]))
		awaitQuestion("oldText: "+step[0], true)
		neovim.Keys(t, ":Bridge"+step[1]+"<CR>")
		testbed.Contains(t, call.Result().Text(), step[2])
	}
	testbed.Contains(t, client.OK("edit_apply", capitalise("four")), "+one TWO THREE FOUR")
}
