package chat

import (
	"fmt"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/modelapi"
)

// failInTerminal runs a command line as the user, and waits for its end.
const failInTerminal = `
	globalThis.terminal ??= vscode.window.createTerminal('mine');
	while (!terminal.shellIntegration) await new Promise((resolve) => setTimeout(resolve, 50));
	const execution = terminal.shellIntegration.executeCommand(args[0]);
	await new Promise((resolve) => vscode.window.onDidEndTerminalShellExecution((ended) => ended.execution === execution && resolve()));`

func (r *rig) triggers(t *testing.T) {
	r.newChat(t)
	r.run(t, "notifications.clearAll")
	r.Eval(t, failInTerminal, "ls before-opting-in")
	for _, trigger := range []string{"failedCommand", "failedTask", "exception", "newErrors"} {
		r.set(t, "bridge.triggers."+trigger, true)
		defer r.set(t, "bridge.triggers."+trigger, false)
	}
	r.bed.Write("app/throws.js", "try {\n  throw new Error('boom');\n} finally {}\n")
	for _, c := range []struct{ offer, cause, argument string }{
		{`The command "ls '[x] (command:y)'" failed with exit code 2`, failInTerminal, "ls '[x](command:y)'"},
		{`The task "compile" failed with exit code 3`,
			`await vscode.tasks.executeTask(new vscode.Task({type: 'shell'}, vscode.TaskScope.Workspace, 'compile', 'test', new vscode.ShellExecution(args[0])))`, "exit 3"},
		{`"calc.js" was saved with 1 new error`, `
			const editor = await vscode.window.showTextDocument(vscode.Uri.file(args[0]));
			await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), '// broken\n'));
			vscode.languages.createDiagnosticCollection().set(editor.document.uri, [new vscode.Diagnostic(new vscode.Range(0, 0, 0, 1), 'broken')]);
			await editor.document.save();`, r.folder + "/calc.js"},
		{"stopped on an exception", `
			const atEntry = new Promise((resolve) => vscode.debug.registerDebugAdapterTrackerFactory('*', {
				createDebugAdapterTracker: (session) => ({onDidSendMessage: ({event, body}) => event === 'stopped' && resolve([session, body.threadId])}),
			}));
			await vscode.debug.startDebugging(undefined, {type: 'node', request: 'launch', name: 'throws', program: args[0], stopOnEntry: true});
			const [session, threadId] = await atEntry;
			await session.customRequest('setExceptionBreakpoints', {filters: ['all']});
			await session.customRequest('continue', {threadId});`, r.folder + "/throws.js"},
	} {
		sent := len(r.api.Requests())
		reply := fmt.Sprintf("Looked into number %d.", sent)
		r.plays(modelapi.Say(reply))
		r.Eval(t, c.cause, c.argument)
		r.WaitForText(t, toasts, c.offer)
		if offers := r.Text(t, toasts); strings.Count(offers, "Ask Claude") != 1 || len(r.api.Requests()) != sent {
			t.Fatalf("%d requests before the click, and the offers: %s", len(r.api.Requests())-sent, offers)
		}
		r.Screenshot(t, "trigger")
		r.Click(t, toasts+" .monaco-button", "Ask Claude")
		r.answered(t, reply)
		testbed.Contains(t, r.lastRequest().NewText, strings.ReplaceAll(c.offer, "] (", "]("))
	}
	r.Eval(t, `await vscode.debug.stopDebugging()`)
}
