// Has jest report each test to alfred, and run the chosen ones. jest loads this as a reporter.
'use strict';

const path = require('path');
const { Journal, announceWorkers, escaped, isWanted, namedFile, selection, settings, withoutFigure } = require('./journal.cjs');
const { LEFT_OUT, limitJestFile } = require('./time_limit.cjs');

/** @type {Record<string, string>} */
const STATUSES = { passed: 'Passed', failed: 'Failed' };

/** @type {InstanceType<typeof Journal>} */
let journal;
/**
 * The configuration of each project, in the order in which they are declared.
 * @type {any[]}
 */
let projects = [];
let hasStarted = false;
/**
 * The chosen tests, worked out once for all the files that this process runs.
 * @type {ReturnType<typeof selection>}
 */
let chosen = null;

/** @param {any} project @returns {string} */
function displayName(project) {
  return project.displayName?.name ?? project.displayName ?? '';
}

/**
 * What tells a file's tests from the same in another project. Projects of one name, or of none,
 * that could hold the file are numbered. jest's own id of a project differs between checkouts.
 * @param {any} project @param {string} file
 */
function projectTitles(project, file) {
  const name = displayName(project);
  /** @param {any} other */
  const couldHold = (other) => other.roots.some((/** @type {string} */ root) => file.startsWith(root + path.sep));
  const place = projects.filter((it) => displayName(it) === name && couldHold(it)).indexOf(project);
  const label = place > 0 ? `${name || 'project'} ${place + 1}` : name;
  return label ? [`|${label}|`] : [];
}

/** @param {any} a @param {any} b */
function byLocation({ location: a }, { location: b }) {
  return a && b ? a.line - b.line || a.column - b.column : 0;
}

/** @param {any} error */
function firstLine(error) {
  return String(error.message || error.stack || error).trim().split('\n')[0];
}

class Reporter {
  onRunStart() {
    hasStarted = true;
  }

  /** @param {any} test @param {any} result */
  onTestResult(test, { testFilePath: file, testResults, testExecError, failureMessage, perfStats }) {
    if (testExecError && testResults.length === 0) {
      journal.unloaded(file, (failureMessage ?? testExecError.message).replace(/.*●.*/, ''));
    } else if (testExecError) {
      journal.error(`${file}: ${firstLine(testExecError)}`);
    }
    const project = projectTitles(test.context.config, file);
    // To load a file often takes longer than its tests.
    const share = perfStats && (perfStats.end - perfStats.start) / testResults.length;
    for (const result of [...testResults].sort(byLocation)) {
      if (result.title === LEFT_OUT) {
        journal.unfinished(file);
        continue;
      }
      const key = [...result.ancestorTitles, result.title];
      const status = result.failing && result.status === 'passed' ? undefined : STATUSES[result.status];
      const details = { text: result.failureMessages?.[0], key, millis: share };
      journal.test(file, [...project, ...key], status ?? 'Skipped', details);
    }
  }

  /** @param {unknown} _contexts @param {any} results */
  onRunComplete(_contexts, results) {
    if (results.runExecError) {
      journal.error(firstLine(results.runExecError));
    }
    journal.write('end');
  }
}

/** @param {Record<string, any>} config */
function withReporter(config) {
  if (!journal) {
    journal = new Journal('jest');
    announceWorkers('jest', journal);
    // With no test file, jest exits before it makes its reporters.
    process.on('exit', () => hasStarted || journal.write('end'));
  }
  /** @type {Record<string, any>} */
  const changed = {
    ...config,
    reporters: [...(config.reporters ?? [['default', {}]]), [__filename, {}]],
    bail: settings.stops_at_failure ? 1 : 0,
    watch: false,
    watchAll: false,
  };
  const wanted = selection('jest');
  if (wanted) {
    changed.filter = (namedFile() ? undefined : changed.filter) ?? path.join(__dirname, 'jest_filter.cjs');
    changed.testNamePattern = wanted.pattern;
    changed.passWithNoTests = true;
    // A few tests cannot reach the coverage that is asked of all.
    changed.coverageThreshold = undefined;
  }
  return Object.freeze(changed);
}

/** @param {Record<string, unknown>} argv */
function isDry(argv) {
  return argv.listTests || argv.showConfig || argv.clearCache || argv.collectTests;
}

/** The arguments by which a command chooses among its tests. */
const FILTERS = ['testPathPattern', 'testPathPatterns', 'runTestsByPath', 'findRelatedTests', 'selectProjects', 'ignoreProjects', 'shard', 'onlyChanged', 'changedSince', 'lastCommit', 'onlyFailures'];

/**
 * In place, since jest reads some of them again.
 * @param {Record<string, unknown>} argv
 */
function dropFilters(argv) {
  if (isWanted() && namedFile()) {
    FILTERS.forEach((name) => delete argv[name]);
    Object.assign(argv, { _: [], coverage: false, collectCoverage: false });
  }
}

/**
 * A project that takes the named file for a test, whatever its patterns were.
 * @param {any} project @param {string} file
 */
function takingOnly(project, file) {
  const isWithin = project.roots.some((/** @type {string} */ root) => file.startsWith(root + path.sep));
  const roots = isWithin ? project.roots : [...project.roots, path.dirname(file)];
  const pattern = `${escaped(file)}$`;
  const testRegex = Array.isArray(project.testRegex) ? [pattern] : pattern;
  return Object.freeze({ ...project, roots, testMatch: [], testRegex, testPathIgnorePatterns: [] });
}

/**
 * `jest-config`, with the reporter added to what it reads. `--reporters` would replace the project's.
 * @param {any} original
 */
function hookConfig(original) {
  /** @param {any} read */
  function hookAll(read) {
    // Shuffled tests of one name are told apart by where they are declared.
    const located = (/** @type {object} */ it) => Object.freeze({ ...it, testLocationInResults: true });
    projects = read.globalConfig.randomize ? read.configs.map(located) : read.configs;
    const file = namedFile();
    projects = file?.isForced ? [takingOnly(projects[0], file.path)] : projects;
    return { ...read, configs: projects, globalConfig: withReporter(read.globalConfig) };
  }
  /** @param {Record<string, unknown>} argv @param {unknown[]} rest */
  function readConfigs(argv, ...rest) {
    dropFilters(argv);
    const read = original.readConfigs(argv, ...rest);
    if (!isWanted() || isDry(argv)) {
      return read;
    }
    // Older versions answer at once, and their callers do not wait.
    return read.then ? read.then(hookAll) : hookAll(read);
  }
  /** @param {Record<string, unknown>} argv @param {unknown[]} rest */
  function readConfig(argv, ...rest) {
    dropFilters(argv);
    const read = original.readConfig(argv, ...rest);
    if (!read.globalConfig || !(journal || isWanted()) || isDry(argv)) {
      return read;
    }
    const file = namedFile();
    if (file?.isForced && read.projectConfig) {
      read.projectConfig = takingOnly(read.projectConfig, file.path);
    }
    // A configuration that lists projects is not one itself.
    if (!(read.globalConfig.projects?.length > 1)) {
      projects.push(read.projectConfig ?? read.config);
    }
    return { ...read, globalConfig: withReporter(read.globalConfig) };
  }
  // The oldest versions read one project at a time.
  const hooked = original.readConfigs ? readConfigs : readConfig;
  return Object.create(original, { [hooked.name]: { value: hooked, enumerable: true } });
}

const hookedClasses = new WeakSet();

/**
 * Only the coverage reporter knows that a threshold was missed.
 * @param {any} CoverageReporter
 */
function hookCoverage(CoverageReporter) {
  const setError = CoverageReporter?.prototype?._setError;
  if (!setError || hookedClasses.has(CoverageReporter)) {
    return;
  }
  hookedClasses.add(CoverageReporter);
  /** @param {Error} error */
  CoverageReporter.prototype._setError = function (error) {
    for (const line of error.message.split('\n')) {
      journal?.error(withoutFigure(line));
    }
    return setError.call(this, error);
  };
}

/**
 * The runner of one file, with that file's choice of tests, and `failing` set in the results of `test.failing`, as jest 30 sets it.
 * @param {Function} runFile
 */
function hookCircus(runFile) {
  /** @param {any[]} args */
  return async (...args) => {
    const [config, , environment, , file] = args;
    chosen = chosen ?? selection('jest');
    if (chosen && chosen.pattern === config.testNamePattern) {
      args[0] = { ...config, testNamePattern: chosen.patternIn(file) };
    }
    const { handleTestEvent } = environment;
    const failing = new Set();
    /** @param {any} event @param {unknown} state */
    environment.handleTestEvent = (event, state) => {
      if (event.name === 'test_done' && event.test.failing) {
        const titles = [];
        for (let it = event.test; it.parent; it = it.parent) {
          titles.unshift(it.name);
        }
        failing.add(JSON.stringify(titles));
      }
      return handleTestEvent?.call(environment, event, state);
    };
    const result = await limitJestFile(file, environment, () => runFile(...args));
    for (const test of result.testResults) {
      test.failing ??= failing.has(JSON.stringify([...test.ancestorTitles, test.title]));
    }
    return result;
  };
}

/**
 * One of jest's modules, as the process that asks for it is to get it.
 * @param {string} request @param {any} loaded
 */
Reporter.hookModule = (request, loaded) => {
  if (request === 'jest-config') {
    return hookConfig(loaded);
  }
  if (request.includes('jest-circus')) {
    if (typeof loaded?.default === 'function') {
      return { __esModule: true, default: hookCircus(loaded.default) };
    }
    return typeof loaded === 'function' ? hookCircus(loaded) : loaded;
  }
  hookCoverage(loaded?.CoverageReporter ?? loaded?.default);
  return loaded;
};

module.exports = Reporter;
