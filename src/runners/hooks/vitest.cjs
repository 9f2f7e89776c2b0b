// Has vitest report each test to alfred, and run the chosen ones.
//
// `--reporter` would replace the project's reporters, so this listens to what they are all told.
'use strict';

/** @type {any} */
const Module = require('module');
const path = require('path');
const { pathToFileURL } = require('url');
const { Journal, addOptions, describe, namedFile, selection, settings, withoutFigure } = require('./journal.cjs');
const { limitVitest } = require('./time_limit.cjs');

/** @type {Record<string, string>} */
const STATUSES = { pass: 'Passed', fail: 'Failed' };
const NAME_FILTERS = ['-t', '--testNamePattern', '--test-name-pattern'];
const NO_RUN = ['list', 'bench', 'init', '--version', '-v', '--help', '-h', '--clearCache'];

/** @param {any} task @returns {boolean} */
function hasRunAny(task) {
  return task.tasks ? task.tasks.some(hasRunAny) : task.result?.state in STATUSES;
}

/** @param {any} task @returns {number} */
function countTests(task) {
  return task.tasks?.reduce((/** @type {number} */ sum, /** @type {any} */ it) => sum + countTests(it), 0) ?? 1;
}

/**
 * The error that has kept a group's tests from starting.
 * @param {any} group
 */
function setUpErrorOf(group) {
  return hasRunAny(group) ? undefined : group.result?.errors?.[0];
}

/**
 * @param {InstanceType<typeof Journal>} journal @param {any} file @param {any} group
 * @param {string[]} titles @param {unknown} setUpError
 */
function reportTasks(journal, file, group, titles, setUpError) {
  // To load a file often takes longer than its tests.
  const phases = [file.prepareDuration, file.environmentLoad, file.setupDuration, file.collectDuration];
  const millis = phases.reduce((sum, it) => sum + (it ?? 0), file.result?.duration ?? 0) / countTests(file);
  // A test is not chosen by the name of its project.
  /** @param {string[]} own @param {string} status @param {string} [text] */
  const report = (own, status, text) => {
    const key = file.projectName ? own.slice(1) : own;
    journal.test(file.filepath, own, status, { text, key, millis });
  };
  // An `afterAll` that fails leaves its tests as they ended, and a group that is empty has none to fail.
  const groupError = group.result?.errors?.[0];
  if (groupError && (hasRunAny(group) || (group !== file && group.tasks.length === 0))) {
    journal.error(`${[file.filepath, ...titles].join(' > ')}: ${describe(groupError)}`);
  }
  for (const task of group.tasks) {
    const error = task.result?.errors?.[0];
    const own = [...titles, task.name];
    if (task.tasks) {
      reportTasks(journal, file, task, own, setUpErrorOf(task) ?? setUpError);
      continue;
    }
    const status = STATUSES[task.result?.state] ?? 'Skipped';
    if (status === 'Skipped' && setUpError) {
      report(own, 'Failed', describe(setUpError));
    } else if (status === 'Passed' && task.fails) {
      report(own, 'Skipped');
    } else {
      report(own, status, status === 'Failed' ? describe(error) : '');
    }
  }
}

/**
 * A file or a group that is under way, with only the tests that have ended.
 * @param {any} task @returns {any}
 */
function endedPart(task) {
  return task.tasks ? { ...task, tasks: task.tasks.filter(hasRunAny).map(endedPart) } : task;
}

/** @param {any} task @returns {boolean} */
function hasFailed(task) {
  return task.result?.state === 'fail' || Boolean(task.tasks?.some(hasFailed));
}

/**
 * Has it look for a file in place of those that the command names.
 * @param {any} Vitest @param {{path: string, isForced: boolean}} file
 */
function startWith(Vitest, file) {
  const { start } = Vitest.prototype;
  Vitest.prototype.start = function () {
    Object.assign(this.config, { changed: false, related: undefined, shard: undefined });
    if (file.isForced) {
      const { config } = this.projects[0];
      const pattern = path.relative(config.root, file.path).replace(/[*?()[\]{}!]/g, '\\$&');
      Object.assign(config, { include: [pattern], exclude: [], dir: undefined });
    }
    return start.call(this, []);
  };
}

/** @param {any} Vitest */
function listen(Vitest) {
  const named = namedFile();
  if (named) {
    startWith(Vitest, named);
  }
  const { report, runFiles } = Vitest.prototype;
  const wanted = selection('vitest');
  const reported = new Set();
  /** @type {InstanceType<typeof Journal>} */
  let journal;
  let hasFiles = false;
  /**
   * Once the time is up: the exit code that the tests until then have earned.
   * @type {number | undefined}
   */
  let earned;
  /** @type {ReturnType<typeof limitVitest>} */
  let timer;

  /** @param {any} logger */
  function watchThresholds(logger) {
    const { error: printError } = logger;
    /** @param {unknown[]} args */
    logger.error = (...args) => {
      if (typeof args[0] === 'string' && /^ERROR: (Coverage for|Uncovered) .* threshold/.test(args[0])) {
        journal.error(withoutFigure(args[0]));
      }
      return printError.apply(logger, args);
    };
  }

  /** @param {any} file */
  function reportFile(file) {
    if (reported.has(file.id)) {
      return;
    }
    reported.add(file.id);
    const error = file.result?.errors?.[0];
    if (error && file.tasks.length === 0) {
      journal.unloaded(file.filepath, describe(error));
    }
    reportTasks(journal, file, file, file.projectName ? [`|${file.projectName}|`] : [], setUpErrorOf(file));
  }

  /** @param {any} vitest */
  function reportErrors(vitest) {
    for (const error of vitest.state.getUnhandledErrors()) {
      journal.error(`${error.type ?? 'Unhandled Error'}: ${describe(error)}`);
    }
  }

  /**
   * Ends the run. What comes of a test that is cancelled says nothing.
   * @param {any} vitest @param {string[]} unfinished
   */
  function stop(vitest, unfinished) {
    /** @type {any[]} */
    const files = vitest.state.getFiles();
    files.forEach((file) => reportFile(unfinished.includes(file.filepath) ? endedPart(file) : file));
    unfinished.forEach((file) => journal.unfinished(file));
    reportErrors(vitest);
    journal.write('end');
    earned = Number(files.some(hasFailed) || vitest.state.getUnhandledErrors().length > 0);
    vitest.cancelCurrentRun('test-failure');
  }

  /** @param {string} event @param {any[]} args */
  Vitest.prototype.report = function (event, ...args) {
    if (!journal) {
      journal = new Journal('vitest');
      watchThresholds(this.logger);
      // Before version 3, nothing is reported of a run that finds no test file.
      process.on('exit', () => hasFiles || journal.write('end'));
    }
    if (earned !== undefined) {
      process.exitCode = earned;
    } else if (event === 'onTestModuleEnd' && args[0].task) {
      reportFile(args[0].task);
    } else if (event === 'onFinished' || event === 'onTestRunEnd') {
      clearInterval(timer);
      this.state.getFiles().forEach(reportFile);
      reportErrors(this);
      if (args[2] === 'interrupted' && !settings.stops_at_failure) {
        journal.write('cut');
      }
      journal.write('end');
    }
    return report.call(this, event, ...args);
  };

  /** @param {any[]} files @param {unknown[]} rest */
  Vitest.prototype.runFiles = function (files, ...rest) {
    hasFiles = true;
    for (const { config } of [this, ...this.projects]) {
      config.bail = settings.stops_at_failure ? 1 : 0;
    }
    if (wanted && this.config.coverage) {
      // A few tests cannot reach the coverage that is asked of all.
      for (const options of [this.config.coverage, this.coverageProvider?.options ?? {}]) {
        options.thresholds = undefined;
      }
    }
    const kept = wanted ? files.filter((it) => wanted.holds(it.moduleId ?? it[1])) : files;
    const paths = kept.map((it) => it.moduleId ?? it[1]);
    timer = limitVitest(this, paths, hasRunAny, (unfinished) => stop(this, unfinished));
    return runFiles.call(this, kept, ...rest);
  };
}

function hook() {
  if (process.argv.slice(2).some((word) => NO_RUN.includes(word))) {
    return;
  }
  const loader = require('./vitest_loader.cjs');
  Reflect.set(globalThis, Symbol.for(loader.LISTENER), listen);
  if (Module.registerHooks) {
    /** @param {string} url @param {object} context @param {Function} next */
    const load = (url, context, next) => loader.exposed(url, next(url, context));
    Module.registerHooks({ load });
  } else if (Module.register) {
    Module.register(pathToFileURL(require.resolve('./vitest_loader.cjs')));
  } else {
    return;
  }
  process.argv = process.argv.filter((word) => !['--watch', '-w'].includes(word));
  process.argv[2] &&= process.argv[2].replace(/^(watch|dev)$/, 'run');
  addOptions(['--run'], ['--run']);
  const wanted = selection('vitest');
  if (namedFile()) {
    const isValue = (/** @type {number} */ at) => NAME_FILTERS.includes(process.argv[at - 1]);
    process.argv = process.argv.filter((word, at) => !NAME_FILTERS.includes(word.split('=')[0]) && !isValue(at));
  }
  if (wanted) {
    addOptions([`--testNamePattern=${wanted.pattern}`], NAME_FILTERS);
    addOptions(['--passWithNoTests'], ['--passWithNoTests', '--pass-with-no-tests']);
  }
}

module.exports = { hook };
