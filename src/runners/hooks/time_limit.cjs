// Has jest and vitest leave out the tests that are not needed, once their time is up.
'use strict';

// Taken now, since tests replace them with fakes.
const { readFileSync, writeFileSync } = require('fs');
const path = require('path');
const { pathOf, realPath, settings } = require('./journal.cjs');
const now = Date.now;

// Which test is named after a word is not known before every file has loaded.
const limit = settings.time_limit?.needed_words.length === 0 ? settings.time_limit : null;
const needed = new Map(limit?.needed.map((tests) => [pathOf(tests), tests]));
/** Holds the time at which the first test that is not needed began, in any worker. */
const CLOCK = path.join(path.dirname(__dirname), 'clock');
/** The title of the test that stands in a file of jest's for those that were left out. */
const LEFT_OUT = 'alfred had no time for more';

let started = 0;

function startClock() {
  try {
    started || writeFileSync(CLOCK, String(now()), { flag: 'wx' });
  } catch {
    // Another worker has started it.
  }
}

function isOver() {
  try {
    started = started || Number(readFileSync(CLOCK, 'utf8'));
  } catch {
    return false;
  }
  return limit !== null && started > 0 && now() - started > limit.millis;
}

/**
 * jest's result for a file, with one test in the place of those that were left out.
 * @param {string} testFilePath @param {any} [result] @param {(test: any) => boolean} [isLeftOut]
 */
function unfinishedResult(testFilePath, result, isLeftOut) {
  const snapshot = { added: 0, matched: 0, unchecked: 0, uncheckedKeys: [], unmatched: 0, updated: 0 };
  const counts = { numFailingTests: 0, numPassingTests: 0, numPendingTests: 1, numTodoTests: 0 };
  const own = { title: LEFT_OUT, fullName: LEFT_OUT, status: 'pending', ancestorTitles: [], failureMessages: [] };
  const others = result?.testResults.filter((/** @type {any} */ it) => !isLeftOut?.(it)) ?? [];
  return { testFilePath, snapshot, openHandles: [], ...counts, ...result, testResults: [...others, own] };
}

/**
 * Runs one of jest's files within the limit.
 * @param {string} file @param {any} environment @param {() => Promise<any>} run
 */
async function limitJestFile(file, environment, run) {
  const own = needed.get(realPath(file));
  if (!limit || own?.is_whole) {
    return run();
  }
  if (!own && isOver()) {
    return unfinishedResult(file);
  }
  const { handleTestEvent } = environment;
  const leftOut = new Set();
  /** @param {any} event @param {unknown} state */
  environment.handleTestEvent = (event, state) => {
    const isSpare = event.name === 'test_start' && !event.test.mode && !own?.names.includes(event.test.name);
    if (isSpare && isOver()) {
      event.test.mode = 'skip';
      leftOut.add(event.test.name);
    } else if (event.name === 'test_fn_start' && !own?.names.includes(event.test.name)) {
      startClock();
    }
    return handleTestEvent?.call(environment, event, state);
  };
  const result = await run();
  const isLeftOut = (/** @type {any} */ test) => test.status === 'pending' && leftOut.has(test.title);
  return leftOut.size > 0 ? unfinishedResult(file, result, isLeftOut) : result;
}

/**
 * Has vitest begin with the files that hold a needed test, and calls `stop` with the files that have
 * not ended once those have and the time is up.
 * @param {any} vitest @param {string[]} paths @param {(file: any) => boolean} hasRunAny
 * @param {(unfinished: string[]) => void} stop
 */
function limitVitest(vitest, paths, hasRunAny, stop) {
  const { sequence } = vitest.config;
  if (!limit || !vitest.cancelCurrentRun || !sequence?.sequencer) {
    return undefined;
  }
  const isNeeded = (/** @type {string} */ file) => needed.has(realPath(file));
  sequence.sequencer = class extends sequence.sequencer {
    /** @param {any[]} files */
    async sort(files) {
      const rank = (/** @type {any} */ it) => Number(!isNeeded(it.moduleId ?? it[1]));
      return [...(await super.sort(files))].sort((a, b) => rank(a) - rank(b));
    }
  };
  const timer = setInterval(() => {
    /** @type {any[]} */
    const files = vitest.state.getFiles();
    if (files.some((it) => !isNeeded(it.filepath) && hasRunAny(it))) {
      startClock();
    }
    // A file is there once for each project that runs it.
    const open = [...paths];
    for (const file of files.filter((it) => ['pass', 'fail', 'skip'].includes(it.result?.state))) {
      open.includes(file.filepath) && open.splice(open.indexOf(file.filepath), 1);
    }
    if (open.length > 0 && !open.some(isNeeded) && isOver()) {
      clearInterval(timer);
      stop(open);
    }
  }, 100);
  return timer.unref();
}

module.exports = { LEFT_OUT, limitJestFile, limitVitest };
