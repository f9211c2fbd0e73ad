// A test extension in small: each export of checks/*.js is a test, which a new Node.js process runs.
const { execFile } = require('node:child_process');
const [root] = vscode.workspace.workspaceFolders;
const controller = vscode.tests.createTestController('checks', 'Checks');
for (const uri of await vscode.workspace.findFiles('checks/*.js')) {
  const file = controller.createTestItem(uri.fsPath, uri.path.split('/').pop(), uri);
  controller.items.add(file);
  require('node:fs').readFileSync(uri.fsPath, 'utf8').split('\n').forEach((line, i) => {
    const name = /^exports\.(\w+)/.exec(line)?.[1];
    if (name) {
      file.children.add(Object.assign(controller.createTestItem(name, name, uri), { range: new vscode.Range(i, 0, i, 1) }));
    }
  });
}
const leaves = (item) => (item.children.size ? [...item.children].flatMap(([, child]) => leaves(child)) : [item]);
controller.createRunProfile('Run', vscode.TestRunProfileKind.Run, async (request) => {
  const run = controller.createTestRun(request);
  for (const test of (request.include ?? [...controller.items].map(([, item]) => item)).flatMap(leaves)) {
    if (test.id.startsWith('skip')) {
      run.skipped(test);
      continue;
    }
    run.started(test);
    await new Promise((resolve) => execFile('node', ['-e', 'require(process.argv[1])[process.argv[2]]()', test.uri.fsPath, test.id], { cwd: root.uri.fsPath },
      (error, _, stderr) => resolve(error ? run.failed(test, new vscode.TestMessage(/^AssertionError.*/m.exec(stderr)[0])) : run.passed(test))));
  }
  run.end();
}, true);
