// Has mocha report each test to alfred, and run the chosen ones.
//
// mocha takes only one reporter, so this finds its runner by the first event that it emits.
'use strict';

const { ChildProcess } = require('child_process');
const { EventEmitter } = require('events');
const { Journal, addOptions, describe, isWanted, selection, settings } = require('./journal.cjs');

const NO_RUN = /^(init|--version|-V|--help|-h|--list-\w+|--dry-run)$/;

/** @param {any} runner */
function listen(runner) {
  const journal = new Journal('mocha');
  const ended = new Set();
  /** @param {any} test @param {string} status @param {Error} [error] */
  const report = (test, status, error) => {
    ended.add(test);
    const titles = test.titlePath?.() ?? [test.fullTitle()];
    journal.test(test.file, titles, status, error && describe(error));
  };
  runner.on('pass', (/** @type {any} */ test) => report(test, 'Passed'));
  runner.on('pending', (/** @type {any} */ test) => report(test, 'Skipped'));
  runner.on('fail', (/** @type {any} */ test, /** @type {Error} */ error) => {
    /** @type {unknown[]} */
    const waiting = [];
    // After a hook has failed, the rest of its group never starts.
    if (test.type === 'hook') {
      test.parent?.eachTest?.((/** @type {unknown} */ it) => ended.has(it) || waiting.push(it));
    }
    for (const failed of waiting.length > 0 ? waiting : [test]) {
      report(failed, 'Failed', error);
    }
  });
  runner.on('end', () => journal.write('end'));
  const wanted = selection('mocha');
  if (wanted) {
    runner.grep(new RegExp(wanted.pattern), false);
  }
}

function hook() {
  if (process.argv.slice(2).some((word) => NO_RUN.test(word))) {
    return;
  }
  if (settings.stops_at_failure) {
    addOptions(['--bail'], ['--bail', '-b', '--no-bail']);
  }
  const { emit } = EventEmitter.prototype;
  const { error: printError } = console;
  /** @type {unknown} */
  let loadError;
  let hasChild = false;

  console.error = (...args) => {
    loadError = args.find((it) => it instanceof Error) ?? loadError ?? args.join(' ');
    printError(...args);
  };
  /** @this {any} @param {string | symbol} event @param {unknown[]} args */
  EventEmitter.prototype.emit = function (event, ...args) {
    // Given options for Node.js, mocha starts itself again.
    hasChild ||= this instanceof ChildProcess;
    if (event === 'start' && this.suite && this.grep && isWanted()) {
      EventEmitter.prototype.emit = emit;
      console.error = printError;
      listen(this);
    }
    return emit.call(this, event, ...args);
  };
  process.on('exit', (code) => {
    if (!isWanted() || hasChild) {
      return;
    }
    const journal = new Journal('mocha', { isOver: true });
    if (code !== 0) {
      journal.unloaded(undefined, describe(loadError));
      journal.write('unnamed');
      journal.write('end');
    }
  });
}

module.exports = { hook };
