// Has mocha report each test to alfred, and run the chosen ones.
//
// mocha takes only one reporter, so this finds its runner by the first event that it emits.
'use strict';

const { ChildProcess } = require('child_process');
const { EventEmitter } = require('events');
const { Journal, announceWorkers, describe, isWanted, joinJournal, namedFile, selection, settings } = require('./journal.cjs');

const NO_RUN = /^(init|--version|-V|--help|-h|--list-\w+|--dry-run)$/;

/** @param {any} test @returns {string[]} */
function titlesOf(test) {
  return test.titlePath?.() ?? [test.fullTitle()];
}

/**
 * Each test's place among those of its name.
 * @param {any} root
 */
function ordinalsIn(root) {
  const counts = new Map();
  const ordinals = new Map();
  root.eachTest((/** @type {any} */ test) => {
    const name = [test.file, ...titlesOf(test)].join(' > ');
    counts.set(name, (counts.get(name) ?? 0) + 1);
    ordinals.set(test, counts.get(name));
  });
  return ordinals;
}

/**
 * Overrides `bail`, whether a flag, a file of settings or the suite itself sets it.
 * @param {any} suite
 */
function overrideBail(suite) {
  Object.defineProperty(suite, '_bail', { get: () => settings.stops_at_failure, set() {} });
  suite.suites.forEach(overrideBail);
}

/**
 * Reports the tests that a runner runs in this process.
 * @param {any} runner @param {ReturnType<typeof joinJournal>} journal
 */
function reportTests(runner, journal) {
  const ordinals = ordinalsIn(runner.suite);
  const ended = new Set();
  /** A test that is tried again is a copy. @param {any} test */
  const original = (test) => test.retriedTest?.() ?? test;
  /** @param {any} test @param {string} status @param {Error} [error] */
  const report = (test, status, error) => {
    ended.add(original(test));
    const ordinal = ordinals.get(original(test)) ?? 1;
    const details = { text: error && describe(error), ordinal, millis: test.duration };
    journal.test(test.file, titlesOf(test), status, details);
  };
  /** @param {any} test */
  const isWaiting = (test) => !ended.has(original(test)) && runner._grep.test(test.fullTitle()) !== !!runner._invert;

  /** @param {any} hook @param {Error} error */
  function reportHook(hook, error) {
    /** @type {unknown[]} */
    const failed = hook.title.startsWith('"after each"') && hook.ctx?.currentTest ? [hook.ctx.currentTest] : [];
    // After a hook has failed, the rest of its group never starts.
    hook.parent?.eachTest?.((/** @type {unknown} */ it) => isWaiting(it) && failed.push(it));
    for (const test of failed) {
      report(test, 'Failed', error);
    }
    if (failed.length === 0) {
      // mocha adds to a hook's title whichever test ran last.
      const titles = [hook.file, hook.parent?.fullTitle(), hook.originalTitle ?? hook.title];
      journal.error(`${titles.filter(Boolean).join(' > ')}: ${describe(error)}`);
    }
  }

  runner.on('pass', (/** @type {any} */ test) => report(test, 'Passed'));
  runner.on('pending', (/** @type {any} */ test) => report(test, 'Skipped'));
  runner.on('fail', (/** @type {any} */ failed, /** @type {Error} */ error) => {
    if (failed.type === 'test') {
      report(failed, 'Failed', error);
    } else if (failed.type === 'hook') {
      reportHook(failed, error);
    } else {
      journal.error(`uncaught ${describe(error)}`);
      // Before its first test, mocha gives up.
      if (runner.state === 'idle') {
        journal.write('cut');
      }
    }
  });
  // It gives up after an uncaught error that comes too late to fail a test in the usual way.
  runner.prependListener('end', () => runner._abort && journal.write('cut'));

  overrideBail(runner.suite);
  const wanted = selection('mocha');
  if (wanted) {
    runner.grep(new RegExp(wanted.pattern), false);
    // Under --parallel each file has a runner, and most have no chosen test.
    runner._opts = { ...runner._opts, failZero: false };
  }
}

/** @param {any} runner */
function listen(runner) {
  const journal = new Journal('mocha');
  runner.on('end', () => journal.write('end'));
  if (!runner.isParallelMode?.()) {
    reportTests(runner, journal);
    return;
  }
  // The workers report their tests, of which only plain copies come here.
  announceWorkers('mocha', journal);
  runner.on('fail', (/** @type {any} */ failed, /** @type {Error} */ error) => {
    // A file did not load, or its worker died.
    if (typeof failed.run === 'function') {
      journal.unloaded(failed.file, describe(error));
      journal.write('unnamed');
    }
  });
}

/** @param {any} emitter @param {string | symbol} event */
function isStartOfRun(emitter, event) {
  return event === 'start' && emitter.suite && emitter.grep;
}

/** In a worker of `--parallel`, which makes a runner for each file. */
function hookWorker() {
  const journal = joinJournal();
  const { emit } = EventEmitter.prototype;
  // A runner that starts meanwhile is a test's own.
  let isRunning = false;
  /** @this {any} @param {string | symbol} event @param {unknown[]} args */
  EventEmitter.prototype.emit = function (event, ...args) {
    if (!isRunning && isStartOfRun(this, event)) {
      isRunning = true;
      this.prependListener('end', () => (isRunning = false));
      reportTests(this, journal);
    }
    return emit.call(this, event, ...args);
  };
}

function hook() {
  if (process.argv.slice(2).some((word) => NO_RUN.test(word))) {
    return;
  }
  process.argv = process.argv.filter((word) => !['--watch', '-w'].includes(word));
  const named = namedFile();
  if (named && !process.argv.includes(named.path)) {
    process.argv.push(named.path);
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
    if (isStartOfRun(this, event) && isWanted()) {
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

module.exports = { hook, hookWorker };
