package editor

import (
	"encoding/json"
	"strconv"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/nvimbed"
	"session-bridge/internal/testbed/vscodebed"
)

// user is a person at an editor.
type user interface {
	// selects shows a file, and selects the first occurrence of an ASCII word.
	selects(t *testing.T, path, word string)
	// types replaces what is selected, and does not save.
	types(t *testing.T, text string)
	undoes(t *testing.T)
	// sees is the text of the active file.
	sees(t *testing.T) string
	// discards drops every unsaved change.
	discards(t *testing.T)
}

func decoded(t *testing.T, encoded string) (text string) {
	t.Helper()
	testbed.Must(t, json.Unmarshal([]byte(encoded), &text))
	return text
}

type vscodeUser struct{ *vscodebed.Window }

func openWindow(t *testing.T, server *vscodebed.Server, folder string) vscodeUser {
	u := vscodeUser{server.Open(t, folder)}
	return u
}

func (u vscodeUser) selects(t *testing.T, path, word string) {
	u.Eval(t, `const editor = await vscode.window.showTextDocument(vscode.Uri.file(args[0]), {preview: false});
		const start = editor.document.getText().indexOf(args[1]);
		editor.selection = new vscode.Selection(editor.document.positionAt(start), editor.document.positionAt(start + args[1].length));
		await vscode.commands.executeCommand('workbench.action.focusActiveEditorGroup');`, path, word)
}

func (u vscodeUser) types(t *testing.T, text string) {
	u.Type(t, text)
	testbed.Eventually(t, "the typed text", func() bool {
		return u.Eval(t, `const {document, selection} = vscode.window.activeTextEditor;
			return document.isDirty && document.getText().slice(0, document.offsetAt(selection.active)).endsWith(args[0]);`, text) == "true"
	})
}

func (u vscodeUser) undoes(t *testing.T) { u.Eval(t, `await vscode.commands.executeCommand('undo')`) }

func (u vscodeUser) sees(t *testing.T) string {
	return decoded(t, u.Eval(t, `return vscode.window.activeTextEditor.document.getText()`))
}

func (u vscodeUser) discards(t *testing.T) {
	u.Eval(t, `for (const document of vscode.workspace.textDocuments.filter((d) => d.isDirty)) {
			await vscode.window.showTextDocument(document);
			await vscode.commands.executeCommand('workbench.action.files.revert');
		}
		await vscode.commands.executeCommand('workbench.action.closeAllEditors');`)
}

type neovimUser struct{ *nvimbed.Neovim }

const (
	withGopls      = `vim.lsp.config('gopls', {cmd = {'gopls'}, filetypes = {'go'}, root_markers = {'go.mod'}}) vim.lsp.enable('gopls')`
	withTypeScript = `vim.lsp.config('typescript-language-server', {cmd = {'typescript-language-server', '--stdio'}, filetypes = {'typescript'}, root_markers = {'tsconfig.json'},
		init_options = {disableAutomaticTypingAcquisition = true}}) vim.lsp.enable('typescript-language-server')`
)

func (u neovimUser) waitForMode(t *testing.T, mode string) {
	testbed.Eventually(t, "mode "+mode, func() bool { return u.Lua(t, "return vim.fn.mode()") == strconv.Quote(mode) })
}

func (u neovimUser) selects(t *testing.T, path, word string) {
	u.Keys(t, "<Esc>")
	u.waitForMode(t, "n")
	u.Lua(t, `vim.cmd('silent hide buffer ' .. vim.fn.bufadd(args[1])) vim.bo.buflisted = true vim.fn.cursor(1, 1) vim.fn.search('\\V' .. args[2], 'c')`, path, word)
	u.Keys(t, "v"+strconv.Itoa(len(word)-1)+"l")
	u.waitForMode(t, "v")
}

func (u neovimUser) types(t *testing.T, text string) {
	u.Keys(t, "c"+text+"<Esc>")
	u.waitForMode(t, "n")
}

func (u neovimUser) undoes(t *testing.T) { u.Lua(t, `vim.cmd('silent undo')`) }

func (u neovimUser) sees(t *testing.T) string {
	return decoded(t, u.Lua(t, `return table.concat(vim.fn.getline(1, '$'), '\n') .. '\n'`))
}

func (u neovimUser) discards(t *testing.T) {
	u.Keys(t, "<Esc>")
	u.Lua(t, `for _, info in ipairs(vim.fn.getbufinfo({bufmodified = 1})) do
		vim.api.nvim_buf_call(info.bufnr, function() vim.cmd('silent edit!') end) end`)
}
