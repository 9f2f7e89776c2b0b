// Tells alfred what one run of a JavaScript runner does. `journal.rs` reads it.
'use strict';

// Taken now, since tests replace them with fakes.
const { fstatSync, openSync, readFileSync, realpathSync, writeSync } = require('fs');
const path = require('path');

const directory = path.dirname(__dirname);
/**
 * @type {{
 *   root: string, stops_at_failure: boolean, added: Record<string, string>,
 *   only: {runner: string, file: string | null, key: string}[] | null,
 * }}
 */
const settings = JSON.parse(readFileSync(path.join(directory, 'settings.json'), 'utf8'));

/** Whether a runner that starts now is the command's own, and not one that a test started. */
function isWanted() {
  return process.env.ALFRED_READING === directory;
}

/** @param {string} file */
function realPath(file) {
  try {
    return realpathSync(file);
  } catch {
    return file;
  }
}

/**
 * What this runner is to run: a test for files, and a pattern for names. Null for all.
 * @param {string} runner
 * @returns {{holds: (file: string) => boolean, pattern: string} | null}
 */
function selection(runner) {
  if (settings.only === null) {
    return null;
  }
  const tests = settings.only.filter((test) => test.runner === runner);
  const files = new Set(tests.map((test) => realPath(path.resolve(settings.root, test.file ?? ''))));
  // Versions differ in what they put between a group's name and a test's.
  /** @param {string} name */
  const escaped = (name) => name.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
  const keys = tests.map((test) => JSON.parse(test.key)).filter((key) => key.length > 0);
  const patterns = keys.map((key) => key.map(escaped).join('[ >]+'));
  return {
    holds: (file) => tests.some((test) => !test.file) || files.has(realPath(file)),
    pattern: `(?:^|\\s)(?:${patterns.join('|') || '(?!)'})\\s*$`,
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
 * Adds options to the command line, unless it has one of the names in `unless`.
 * @param {string[]} options @param {string[]} unless
 */
function addOptions(options, unless) {
  if (!process.argv.some((word) => unless.includes(word.split('=')[0]))) {
    const end = process.argv.indexOf('--');
    process.argv.splice(end < 0 ? process.argv.length : end, 0, ...options);
  }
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

/** One run. From its start, no runner that this process starts reports. */
class Journal {
  /** @param {string} runner */
  constructor(runner, { isOver = false } = {}) {
    this.path = path.join(directory, 'journal', `${Date.now()}000000-${process.pid}`);
    this.descriptor = openSync(this.path, 'a');
    const isMarked = !isOver && isOwnOutput();
    hideVariables();
    this.write('begin', { runner, is_marked: isMarked });
    // Sets the runner's output apart, since what its tests print may look like a runner's.
    if (isMarked) {
      put(1, '\x1ealfred-tests begin none 0 /\n');
      process.on('exit', () => put(1, '\x1ealfred-tests end\n'));
    }
  }

  /** @param {string} event @param {object} [fields] */
  write(event, fields) {
    put(this.descriptor, `${JSON.stringify({ event, ...fields })}\n`);
  }

  /**
   * `titles` are those of its groups and its own; `key` is those by which it can be chosen.
   * @param {string | undefined} file @param {string[]} titles @param {string} status
   */
  test(file, titles, status, text = '', key = titles) {
    const name = [file, ...titles].filter(Boolean).join(' > ');
    const title = titles[titles.length - 1] ?? '';
    this.write('test', { name, title, file, status, text, key: JSON.stringify(key) });
  }

  /** @param {string | undefined} file @param {string} text */
  unloaded(file, text) {
    this.write('unloaded', { name: file ?? 'the tests', file, text });
  }
}

module.exports = { Journal, addOptions, describe, directory, isWanted, selection, settings };
