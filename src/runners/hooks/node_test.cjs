// Has `node --test` report each test to alfred, and run the chosen ones.
//
// Its reporters are fixed before this loads, so this listens to the stream that feeds them.
'use strict';

const { createHook, executionAsyncResource } = require('async_hooks');
const fs = require('fs');
const path = require('path');
const { Readable } = require('stream');
const { fileURLToPath } = require('url');
const { Journal, announceWorkers, describe, joinJournal, namedFile, selection, withoutFigure } = require('./journal.cjs');

/**
 * @typedef {{
 *   file: string, titles: string[], status: string, text: string, wasCancelled: boolean, key?: string[],
 *   millis: number,
 * }} Ended
 */

/** Turns the runner's events into entries of the journal. */
class Listener {
  journal = new Journal('tap');
  wanted = selection('tap');
  /**
   * The groups and tests that have started, from the outermost, each with what ended inside it.
   * @type {{name: string, inner: Ended[]}[]}
   */
  open = [];
  /** What each file has printed to stderr. */
  errors = new Map();

  /** @param {{type: string, data: any}} event */
  hear({ type, data }) {
    if (type === 'test:start') {
      this.open.length = data.nesting;
      this.open.push({ name: data.name, inner: [] });
    } else if (type === 'test:stderr') {
      const file = path.resolve(data.file);
      this.errors.set(file, `${this.errors.get(file) ?? ''}${data.message}\n`.slice(-20000));
    } else if (type === 'test:pass' || type === 'test:fail') {
      this.ended(data, type === 'test:fail');
    } else if (type === 'test:diagnostic' && /^duration_ms /.test(data.message)) {
      this.journal.write('end');
    } else if (type === 'test:diagnostic' && /^Error: .* coverage does not meet threshold/.test(data.message)) {
      this.journal.error(withoutFigure(data.message));
    }
  }

  /** @param {any} data @param {boolean} hasFailed */
  ended({ name, nesting, file: declaredIn, entryFile, skip, todo, expectFailure, details }, hasFailed) {
    // A helper may declare tests, and only the file that was run can run them again.
    const place = entryFile ?? declaredIn;
    const file = place?.startsWith('file:') ? fileURLToPath(place) : place;
    // A file is reported as a test when it has none, or when it fails outside them.
    if (nesting === 0 && file === path.resolve(name)) {
      if (hasFailed) {
        /** @type {string[]} */
        const lines = (this.errors.get(file) ?? '').split('\n');
        const cause = lines.find((line) => /^\w*Error\b/.test(line));
        this.journal.unloaded(file, cause ?? describe(details.error));
      } else if (this.isChosenScript(file) && !usesTestModule(file)) {
        this.journal.test(file, [], 'Passed');
      }
      return;
    }
    const titles = [...this.open.slice(0, nesting).map((it) => it?.name), name];
    const error = details.error?.cause ?? details.error;
    const ended = this.open[nesting]?.inner ?? [];
    if (details.type === 'suite') {
      for (const test of ended.filter((it) => it.wasCancelled)) {
        test.text = describe(error);
      }
      const isOwnFailure = hasFailed && details.error?.failureType !== 'subtestsFailed';
      if (isOwnFailure && todo === undefined && !ended.some((it) => it.wasCancelled)) {
        this.journal.error(`${[file, ...titles].join(' > ')}: ${describe(error)}`);
      }
    } else {
      const isSkipped = skip !== undefined || todo !== undefined || (expectFailure !== undefined && !hasFailed);
      const status = isSkipped ? 'Skipped' : hasFailed ? 'Failed' : 'Passed';
      const wasCancelled = details.error?.failureType === 'cancelledByParent';
      const millis = ended.length > 0 ? 0 : details.duration_ms;
      ended.push({ file, titles, status, text: hasFailed ? describe(error) : '', wasCancelled, millis });
      // A subtest runs only when the test around it does.
      for (const test of ended) {
        test.key = [name];
      }
    }
    if (nesting > 0 && this.open[nesting - 1]) {
      this.open[nesting - 1].inner.push(...ended);
      return;
    }
    for (const test of ended) {
      this.journal.test(test.file, test.titles, test.status, test);
    }
  }

  /** @param {string} file */
  isChosenScript(file) {
    return !this.wanted || (this.wanted.hasScript && this.wanted.holds(file));
  }
}

/**
 * A file without it is a script, which passes by exiting 0.
 * @param {string} file
 */
function usesTestModule(file) {
  return fs.existsSync(file) && fs.statSync(file).isFile() && fs.readFileSync(file, 'utf8').includes('node:test');
}

/**
 * Has a function see each event before the reporters do.
 * @param {(event: {type: string, data: any}, stream: unknown) => void} hear
 */
function watchEvents(hear) {
  const { push } = Readable.prototype;
  Readable.prototype.push = function (chunk, ...rest) {
    if (this.constructor.name === 'TestsStream' && chunk?.data) {
      hear(chunk, this);
    }
    return push.call(this, chunk, ...rest);
  };
}

/**
 * Hands over the test that holds all others, before any file is loaded.
 * @param {(root: any) => void} use
 */
function withRootTest(use) {
  // Without isolation, Node.js 24 loads this from within that test.
  const current = /** @type {any} */ (executionAsyncResource());
  if (current.harness) {
    use(current);
    return;
  }
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type === 'Test') {
        hook.disable();
        process.nextTick(use, resource);
      }
    },
  }).enable();
}

/**
 * Without isolation the files run in this process, whose options Node.js has already read.
 * @param {any} root @param {Listener['wanted']} wanted
 */
function hookSharedProcess(root, wanted) {
  const Test = Object.getPrototypeOf(root);
  const { report } = Test;
  /** @type {string | undefined} */
  let entryFile;
  Test.report = function () {
    ({ entryFile } = this);
    return report.call(this);
  };
  for (const type of ['test:pass', 'test:fail']) {
    root.reporter.on(type, (/** @type {any} */ data) => (data.entryFile ??= entryFile));
  }
  if (wanted && !root.config.testNamePatterns) {
    // A script is reported as a test that has its file's name.
    root.config.testNamePatterns = [new RegExp(wanted.pattern), ...(wanted.hasScript ? [/\.[cm]?[jt]s$/] : [])];
    root.harness.isFilteringByName = true;
  }
}

/** In the process of `node --test`. */
function hookRunner() {
  const listener = new Listener();
  const { wanted } = listener;
  /** @type {unknown} */
  let ownStream;
  // Without isolation, a test may make a stream of its own.
  watchEvents((event, stream) => stream === (ownStream ?? stream) && listener.hear(event));
  announceWorkers('tap', listener.journal);
  const named = namedFile();
  if (named) {
    process.argv.splice(1, Infinity, path.relative('.', named.path));
  }
  if (wanted && !process.execArgv.some((word) => word.startsWith('--test-name-pattern'))) {
    // The files' processes are given these.
    process.execArgv.push(`--test-name-pattern=${wanted.pattern}`);
  }
  withRootTest((root) => {
    if (wanted && root.config) {
      // A few tests cannot reach the coverage that is asked of all.
      Object.assign(root.config, { lineCoverage: 0, branchCoverage: 0, functionCoverage: 0 });
    }
    if (root.config?.isolation === 'none') {
      ownStream = root.reporter;
      // What a test starts is no worker of this run.
      delete process.env.ALFRED_NODE_WORKER;
      process.execArgv = process.execArgv.filter((word) => word !== `--test-name-pattern=${wanted?.pattern}`);
      hookSharedProcess(root, wanted);
    }
  });
}

/** In the process of one file. */
function hookFile() {
  const journal = joinJournal();
  const file = path.resolve(process.argv[1]);
  if (selection('tap')?.holds(file) === false) {
    process.exit(0);
  }
  let hasTests = usesTestModule(file);
  watchEvents(({ data }) => {
    hasTests = true;
    data.entryFile ??= file;
  });
  const { exit } = process;
  if (!process.execArgv.some((word) => /^--test-force-exit(=true)?$/.test(word))) {
    // The runner takes this for a pass, and says nothing of the tests that were still to come.
    process.exit = (code) => {
      if (hasTests && !(code ?? process.exitCode)) {
        journal.write('cut');
      }
      return code === undefined ? exit.call(process) : exit.call(process, code);
    };
  }
}

module.exports = { hookFile, hookRunner };
