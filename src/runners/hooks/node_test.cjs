// Has `node --test` report each test to alfred, and run the chosen ones.
//
// Its reporters are fixed before this loads, so this listens to the stream that feeds them.
'use strict';

const fs = require('fs');
const path = require('path');
const { Readable } = require('stream');
const { fileURLToPath } = require('url');
const { Journal, describe, directory, selection } = require('./journal.cjs');

/**
 * @typedef {{
 *   file: string, titles: string[], status: string, text: string, wasCancelled: boolean, key?: string[],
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
    }
  }

  /** @param {any} data @param {boolean} hasFailed */
  ended({ name, nesting, file: place, skip, todo, details }, hasFailed) {
    const file = place?.startsWith('file:') ? fileURLToPath(place) : place;
    // A file is reported as a test when it has none, or when it fails outside them.
    if (nesting === 0 && file === path.resolve(name)) {
      if (hasFailed) {
        /** @type {string[]} */
        const lines = (this.errors.get(file) ?? '').split('\n');
        const cause = lines.find((line) => /^\w*Error\b/.test(line));
        this.journal.unloaded(file, cause ?? describe(details.error));
      } else if (this.wanted?.holds(file) !== false && !usesTestModule(file)) {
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
    } else {
      const isSkipped = skip !== undefined || todo !== undefined;
      const status = isSkipped ? 'Skipped' : hasFailed ? 'Failed' : 'Passed';
      const wasCancelled = details.error?.failureType === 'cancelledByParent';
      ended.push({ file, titles, status, text: hasFailed ? describe(error) : '', wasCancelled });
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
      this.journal.test(test.file, test.titles, test.status, test.text, test.key);
    }
  }
}

/**
 * A file without it is a script, which passes by exiting 0.
 * @param {string} file
 */
function usesTestModule(file) {
  return fs.existsSync(file) && fs.statSync(file).isFile() && fs.readFileSync(file, 'utf8').includes('node:test');
}

/** In the process that starts one for each file. */
function hookRunner() {
  const listener = new Listener();
  process.env.ALFRED_WORKER_OF = directory;
  process.env.ALFRED_JOURNAL = listener.journal.path;
  const { push } = Readable.prototype;
  Readable.prototype.push = function (chunk, ...rest) {
    if (this.constructor.name === 'TestsStream' && chunk?.data) {
      listener.hear(chunk);
    }
    return push.call(this, chunk, ...rest);
  };
  const { wanted } = listener;
  if (wanted && !process.execArgv.some((word) => word.startsWith('--test-name-pattern'))) {
    // The files' processes are given these.
    process.execArgv.push(`--test-name-pattern=${wanted.pattern}`);
  }
}

/** In the process of one file. */
function hookFile() {
  const journal = process.env.ALFRED_JOURNAL ?? '';
  delete process.env.ALFRED_WORKER_OF;
  delete process.env.ALFRED_JOURNAL;
  const file = path.resolve(process.argv[1]);
  if (selection('tap')?.holds(file) === false) {
    process.exit(0);
  }
  const { exit } = process;
  const { appendFileSync } = fs;
  if (usesTestModule(file) && !process.execArgv.includes('--test-force-exit')) {
    // The runner takes this for a pass, and says nothing of the tests that were still to come.
    process.exit = (code) => {
      if (!(code ?? process.exitCode)) {
        appendFileSync(journal, '{"event":"cut"}\n');
      }
      return code === undefined ? exit.call(process) : exit.call(process, code);
    };
  }
}

module.exports = { hookFile, hookRunner };
