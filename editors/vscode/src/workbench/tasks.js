'use strict';

// Lists and runs tasks. The API has no output for a task, but its terminal reports it as a shell's.

const vscode = require('vscode');
const { pathOf } = require('../paths');
const { Fault } = require('../server');
const { until } = require('../wait');
const { Run } = require('./run');
const { GRACE_MS } = require('./shell');

/** @typedef {Pick<vscode.Task, 'scope' | 'source' | 'name' | 'group' | 'detail' | 'isBackground'>} Summary */

/** The providers that only read files. Others may run the project's build scripts to find tasks. */
const PASSIVE_TYPES = ['npm', 'typescript'];

/** How far apart a task's own events and those of its terminal may come. */
const LAG_MS = 2000;

/** @param {Summary} task */
function folderOf({ scope }) {
  return typeof scope === 'object' ? pathOf(scope.uri) : undefined;
}

/** @param {Summary} task */
function labelOf({ source, name }) {
  return source === 'Workspace' || source === 'User' ? name : `${source}: ${name}`;
}

/** @param {Summary} task */
function keyOf(task) {
  return `${folderOf(task)}\0${labelOf(task)}`;
}

/** @returns {Summary[]} the tasks of tasks.json, which the API can't fetch without asking every provider */
function configured() {
  return (vscode.workspace.workspaceFolders ?? []).flatMap((scope) => {
    const entries = /** @type {any[]} */ (vscode.workspace.getConfiguration('tasks', scope).get('tasks', []));
    return entries.filter((entry) => typeof entry?.label === 'string').map(({ label, group, detail, isBackground }) =>
      ({ scope, source: 'Workspace', name: label, group: group && { id: group.kind ?? group }, detail, isBackground: isBackground === true }));
  });
}

/**
 * @param {boolean} everyProvider
 * @returns {Promise<Summary[]>}
 */
async function list(everyProvider) {
  if (everyProvider) {
    return vscode.tasks.fetchTasks();
  }
  const detected = await Promise.all(PASSIVE_TYPES.map((type) => vscode.tasks.fetchTasks({ type })));
  return [...configured(), ...detected.flat()];
}

/** @param {string} key */
function executionOf(key) {
  return vscode.tasks.taskExecutions.find(({ task }) => keyOf(task) === key);
}

/** A task that bridge has started, with the tasks that it depends on. */
class Launch {
  /** @type {Map<vscode.TaskExecution, Promise<Run | undefined>>} each process, with what its terminal recorded */
  steps = new Map();
  /** Whether the task itself has begun, after those that it depends on. */
  begun = false;
  /** @type {number | undefined} */
  exitCode;

  /**
   * @param {string} key
   * @param {Run} run
   */
  constructor(key, run) {
    this.key = key;
    this.run = run;
    run.stop = async () => {
      [executionOf(key), ...this.steps.keys()].forEach((execution) => execution?.terminate());
      await until(() => !run.running, GRACE_MS);
      run.end(undefined);
    };
  }

  async finish() {
    const recorded = await Promise.all(this.steps.values());
    await until(() => this.run.stopped || !recorded.some((step) => step?.running), LAG_MS);
    if (recorded.length === 0 || recorded.some((step) => !step || step.captured === 'none')) {
      this.run.captured = this.run.output.length > 0 ? 'partial' : 'none';
    }
    this.run.end(this.exitCode);
  }
}

/** @param {import('.').Bench} bench */
function register({ server, subscriptions, history }) {
  /** @type {Set<Launch>} */
  const launches = new Set();
  /** @type {WeakMap<vscode.TaskExecution, Promise<Run | undefined>>} */
  const records = new WeakMap();

  /**
   * @param {number} pid
   * @returns {Promise<Run | undefined>} what was recorded of the terminal with that process
   */
  async function recordOf(pid) {
    /** @type {Run | undefined} */
    let found;
    await until(async () => {
      for (const run of history.all().filter(({ kind, owner }) => kind === 'command' && !owner)) {
        found = (await Promise.race([run.terminal?.processId, undefined])) === pid ? run : found;
      }
      return found;
    }, LAG_MS);
    return found;
  }

  /** @param {vscode.TaskProcessStartEvent} event */
  function processStarted({ execution, processId }) {
    const active = [...launches].filter(({ run }) => run.running);
    const own = active.find(({ key }) => key === keyOf(execution.task));
    // The API does not tell what a task depends on: it is what starts while the task waits to.
    const launch = own ?? active.find(({ begun }) => !begun);
    if (own) {
      own.begun = true;
    }
    const recorded = recordOf(processId).then((step) => {
      if (step) {
        Object.assign(step, { kind: 'task', command: labelOf(execution.task) });
      }
      if (step && launch) {
        history.remove(step);
        launch.run.append(step.output.read(step.output.length, 0).text);
        step.parent = launch.run;
      }
      return step;
    });
    records.set(execution, recorded);
    launch?.steps.set(execution, recorded);
  }

  /** @param {vscode.TaskProcessEndEvent} event */
  function processEnded({ execution, exitCode }) {
    // The terminal of a task that was terminated reports no end.
    records.get(execution)?.then((step) => setTimeout(() => step?.end(exitCode), LAG_MS));
    const launch = [...launches].find(({ steps }) => steps.has(execution));
    if (launch) {
      launch.exitCode = launch.begun ? exitCode : launch.exitCode || exitCode;
      // No event says that a task will not start.
      if (exitCode !== 0 && !launch.begun) {
        launch.run.note = `It depends on ${labelOf(execution.task)}, which failed.`;
        launch.finish();
      }
    }
  }

  subscriptions.push(
    vscode.tasks.onDidStartTaskProcess(processStarted),
    vscode.tasks.onDidEndTaskProcess(processEnded),
    vscode.tasks.onDidEndTask(({ execution }) => [...launches].find(({ key }) => key === keyOf(execution.task))?.finish()),
  );

  server.handle('tasks/list', async ({ everyProvider }) =>
    [...new Map((await list(everyProvider)).map((task) => [keyOf(task), task]))].map(([key, task]) => ({
      name: labelOf(task),
      folder: folderOf(task),
      group: task.group?.id,
      detail: task.detail?.slice(0, 200),
      background: task.isBackground,
      running: executionOf(key) !== undefined,
    })));

  server.handle('tasks/run', async ({ name, folder, owner }, { signal }) => {
    const key = `${folder || undefined}\0${name}`;
    const task = (await vscode.tasks.fetchTasks()).find((candidate) => keyOf(candidate) === key);
    if (!task || signal.aborted) {
      throw new Fault('not_found', `VS Code does not offer the task ${name}`, 'Its entry in tasks.json may have a mistake.');
    }
    // VS Code would ask the user what to do.
    if (executionOf(key)) {
      throw new Fault('already_running', `the task ${name} is running already`, 'terminal_history gives its id and its output.');
    }
    [...launches].filter(({ run }) => !run.running).forEach((launch) => launches.delete(launch));
    const launch = new Launch(key, history.add(new Run('task', name, { cwd: folder, owner })));
    launches.add(launch);
    vscode.tasks.executeTask(task).then(undefined, (error) => {
      launch.run.note ||= `VS Code did not run it: ${error?.message ?? error}`;
      launch.finish();
    });
    // By then VS Code has saved what it saves before a task.
    if (!(await until(() => launch.steps.size > 0 || !launch.run.running || signal.aborted, 10000))) {
      launch.run.note = 'It had started no process after 10 s. VS Code may be asking the user something.';
    }
    return launch.run.id;
  });
}

module.exports = { register };
