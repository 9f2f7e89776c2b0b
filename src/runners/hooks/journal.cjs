// Tells alfred what one run of a JavaScript runner does. `journal.rs` reads it.
'use strict';

// Taken now, since tests replace them with fakes.
const { existsSync, fstatSync, openSync, readFileSync, realpathSync, writeFileSync, writeSync } = require('fs');
const path = require('path');

const directory = path.dirname(__dirname);
/** @typedef {{file: string, names: string[], is_whole: boolean, keys: string[]}} TestsInFile */
/**
 * @type {{
 *   root: string, stops_at_failure: boolean, script_to_end: string | null, added: Record<string, string>,
 *   only: {runner: string, file: string | null, key: string}[] | null,
 *   written: TestsInFile[] | null, file: {path: string, is_forced: boolean} | null,
 *   time_limit: {millis: number, needed: TestsInFile[], needed_words: string[]} | null,
 * }}
 */
const settings = JSON.parse(readFileSync(path.join(directory, 'settings.json'), 'utf8'));

/** Whether a runner that starts now is the command's own, and not one that a test started. */
function isWanted() {
  return process.env.ALFRED_READING === directory;
}

/**
 * Has `preload.cjs` hook the workers that this runner starts.
 * @param {string} runner @param {Journal} journal
 */
function announceWorkers(runner, journal) {
  process.env.ALFRED_NODE_WORKER = `${runner} ${journal.path}`;
}

/** In a worker: the journal of the runner that started it. No process that it starts is hooked. */
function joinJournal() {
  const announced = process.env.ALFRED_NODE_WORKER ?? '';
  delete process.env.ALFRED_NODE_WORKER;
  return new JournalFile(announced.slice(announced.indexOf(' ') + 1));
}

/** @param {string} file */
function realPath(file) {
  try {
    return realpathSync(file);
  } catch {
    return file;
  }
}

/** @param {{file?: string | null}} test */
function pathOf(test) {
  return realPath(path.resolve(settings.root, test.file ?? ''));
}

/** The file that is to run in place of the tests that the command names, if it is this runner's. */
function namedFile() {
  if (!settings.file || !/\.[cm]?[jt]sx?$/.test(settings.file.path)) {
    return null;
  }
  const file = pathOf({ file: settings.file.path });
  const isOwn = settings.file.is_forced || file.startsWith(realPath(process.cwd()) + path.sep);
  return isOwn && existsSync(file) ? { path: file, isForced: settings.file.is_forced } : null;
}

/** @param {string} text */
function escaped(text) {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}

/**
 * What this runner is to run: a test for files, and a pattern for names. Null for all.
 * @param {string} runner
 * @returns {{holds: (file: string) => boolean, pattern: string, patternIn: (file: string) => string, hasScript: boolean} | null}
 */
function selection(runner) {
  if (settings.only === null && settings.written === null) {
    return null;
  }
  writeFileSync(path.join(directory, 'narrowed'), '');
  const tests = (settings.only ?? []).filter((test) => test.runner === runner);
  const written = (settings.written ?? []).filter((it) => /\.[cm]?[jt]sx?$/.test(it.file));
  const files = new Set([...tests, ...written].map(pathOf));
  const keys = tests.map((test) => JSON.parse(test.key)).filter((key) => key.length > 0);
  const titles = written.flatMap((it) => [...it.names.map((name) => [name]), ...it.keys.map((key) => JSON.parse(key))]);
  // Versions differ in what they put between a group's name and a test's.
  const patterns = [...keys, ...titles].map((key) => key.map(escaped).join('[ >]+'));
  const byName = `(?:^|\\s)(?:${patterns.join('|') || '(?!)'})\\s*$`;
  const whole = new Set(written.filter((it) => it.is_whole).map(pathOf));
  return {
    holds: (file) => tests.some((test) => !test.file) || files.has(realPath(file)),
    pattern: whole.size > 0 ? '^' : byName,
    patternIn: (file) => (whole.has(realPath(file)) ? '^' : byName),
    // A file that is a test as a whole has no titles.
    hasScript: keys.length < tests.length || whole.size > 0,
  };
}

/**
 * The type of an error, and its message.
 * @param {any} error
 */
function describe(error) {
  if (typeof error?.message !== 'string') {
    return typeof error === 'string' ? error : 'it failed with no error';
  }
  return `${error.name ?? 'Error'}: ${error.message}`;
}

/**
 * A message on a missed coverage threshold, without the coverage that was measured.
 * @param {string} message
 */
function withoutFigure(message) {
  return message
    .replace(/ \([\d.]+%?\)(?= does not meet| exceed)|[\d.]+% (?=\w+ coverage does not meet)/, '')
    .replace(/(not met): [\d.]+%$/, '$1');
}

/**
 * Adds options to the command line, unless it has one of the names in `unless`.
 * @param {string[]} options @param {string[]} unless
 */
function addOptions(options, unless) {
  if (!process.argv.some((word) => unless.includes(word.split('=')[0]))) {
    const end = process.argv.indexOf('--');
    process.argv.splice(end < 0 ? process.argv.length : end, 0, ...options);
  }
}

/** Whether the package's script that is running may be ended. Another may have a failure of its own to report. */
function isCommandsOwnScript() {
  return process.env.npm_lifecycle_event === settings.script_to_end && realPath(process.cwd()) === settings.root;
}

function isOwnOutput() {
  try {
    return String(fstatSync(1, { bigint: true }).ino) === process.env.ALFRED_OUTPUT;
  } catch {
    return false;
  }
}

/** @param {number} descriptor @param {string} text */
function put(descriptor, text) {
  for (;;) {
    try {
      writeSync(descriptor, text);
      return;
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EAGAIN') {
        return;
      }
    }
  }
}

/** Takes back the variables that would alter a runner that a test starts. */
function hideVariables() {
  delete process.env.ALFRED_READING;
  for (const [name, added] of Object.entries(settings.added)) {
    const rest = (process.env[name] ?? '').replace(added, '').trim();
    if (rest) {
      process.env[name] = rest;
    } else {
      delete process.env[name];
    }
  }
}

/** The entries that one process adds to a journal. */
class JournalFile {
  /** How many tests of each name have been written. */
  counts = new Map();
  /**
   * For each file, the keys and the titles of the tests that have passed.
   * @type {Map<string, Set<string>>}
   */
  passed = new Map();
  /** The files whose tests there was no time for. */
  unfinishedFiles = new Set();

  /** @param {string} file */
  constructor(file) {
    this.path = file;
    this.descriptor = openSync(file, 'a');
  }

  /** @param {string} event @param {object} [fields] */
  write(event, fields) {
    put(this.descriptor, `${JSON.stringify({ event, ...fields })}\n`);
  }

  /**
   * `titles` are those of its groups and its own; `key` is those by which it can be chosen.
   * Without `ordinal`, the tests of one name must all come, once each and in the order of their file.
   * @param {string | undefined} file @param {string[]} titles @param {string} status
   * @param {{text?: string, key?: string[], ordinal?: number, millis?: number}} [details]
   */
  test(file, titles, status, { text = '', key = titles, ordinal, millis } = {}) {
    const name = [file, ...titles].filter(Boolean).join(' > ');
    const title = titles[titles.length - 1] ?? '';
    this.counts.set(name, (this.counts.get(name) ?? 0) + 1);
    ordinal ??= this.counts.get(name);
    this.write('test', { name, title, file, status, text, key: JSON.stringify(key), ordinal, millis });
    if (settings.script_to_end && file && status === 'Passed') {
      const own = realPath(file);
      this.passed.set(own, (this.passed.get(own) ?? new Set()).add(JSON.stringify(key)).add(title));
    }
  }

  /** @param {string} file */
  unfinished(file) {
    this.unfinishedFiles.add(realPath(file));
    this.write('unfinished', { file });
  }

  /** @param {string | undefined} file @param {string} text */
  unloaded(file, text) {
    this.write('unloaded', { name: file ?? 'the tests', file, text });
  }

  /**
   * An error that belongs to no test and no file's loading.
   * @param {string} text
   */
  error(text) {
    this.write('error', { text: text.trim().split('\n')[0] });
  }
}

/** One run. From its start, no runner that this process starts reports. */
class Journal extends JournalFile {
  /** @param {string} runner */
  constructor(runner, { isOver = false } = {}) {
    super(path.join(directory, 'journal', `${Date.now()}000000-${process.pid}`));
    const isMarked = !isOver && isOwnOutput();
    hideVariables();
    this.write('begin', { runner, is_marked: isMarked });
    // Sets the runner's output apart, since what its tests print may look like a runner's.
    if (isMarked) {
      put(1, '\x1ealfred-tests begin none 0 /\n');
      process.on('exit', () => put(1, '\x1ealfred-tests end\n'));
    }
    const hasLaterStages = new RegExp(`^[^;|]*\\b${runner}\\b[^;|]*&&[^;|]*$`);
    // The others set their exit code too late for this.
    const canEnd = isCommandsOwnScript() && ['jest', 'vitest'].includes(runner);
    if (canEnd && hasLaterStages.test(process.env.npm_lifecycle_script ?? '')) {
      // Last of all, since a runner may set its exit code in a listener of its own.
      setImmediate(() => process.on('exit', (code) => this.endScript(code)));
    }
  }

  /**
   * Keeps a script such as `jest && tsc` from going on, if no later stage is needed for a chosen test.
   * @param {number} code
   */
  endScript(code) {
    const { only, written } = settings;
    /** @param {TestsInFile} tests */
    const isDone = (tests) => {
      const passed = this.passed.get(pathOf(tests));
      const hasAll = passed && (tests.is_whole || [...tests.names, ...tests.keys].every((it) => passed.has(it)));
      return hasAll || this.unfinishedFiles.has(pathOf(tests));
    };
    const hasAll = only ? only.every((test) => this.passed.get(pathOf(test))?.has(test.key)) : written?.every(isDone);
    if (hasAll && !code && !process.exitCode) {
      this.write('last');
      process.exitCode = 1;
    }
  }
}

module.exports = {
  Journal,
  addOptions,
  announceWorkers,
  describe,
  escaped,
  isWanted,
  joinJournal,
  namedFile,
  pathOf,
  realPath,
  selection,
  settings,
  withoutFigure,
};
