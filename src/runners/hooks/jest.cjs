// Has jest report each test to alfred, and run the chosen ones. jest loads this as a reporter.
'use strict';

const path = require('path');
const { Journal, isWanted, selection, settings } = require('./journal.cjs');

/** @type {Record<string, string>} */
const STATUSES = { passed: 'Passed', failed: 'Failed' };

/** @type {InstanceType<typeof Journal>} */
let journal;
let hasStarted = false;

class Reporter {
  onRunStart() {
    hasStarted = true;
  }

  /** @param {unknown} _test @param {any} result */
  onTestResult(_test, { testFilePath: file, testResults, testExecError, failureMessage }) {
    if (testExecError && testResults.length === 0) {
      journal.unloaded(file, (failureMessage ?? testExecError.message).replace(/.*●.*/, ''));
    }
    for (const { ancestorTitles, title, status, failureMessages } of testResults) {
      const titles = [...ancestorTitles, title];
      journal.test(file, titles, STATUSES[status] ?? 'Skipped', failureMessages?.[0]);
    }
  }

  onRunComplete() {
    journal.write('end');
  }
}

/** @param {Record<string, any>} config */
function withReporter(config) {
  journal = new Journal('jest');
  // With no test file, jest exits before it makes its reporters.
  process.on('exit', () => hasStarted || journal.write('end'));
  /** @type {Record<string, any>} */
  const changed = {
    ...config,
    reporters: [...(config.reporters ?? [['default', {}]]), [__filename, {}]],
    bail: settings.stops_at_failure ? 1 : 0,
  };
  const wanted = selection('jest');
  if (wanted) {
    changed.filter ??= path.join(__dirname, 'jest_filter.cjs');
    changed.testNamePattern = wanted.pattern;
    changed.passWithNoTests = true;
    // A few tests cannot reach the coverage that is asked of all.
    changed.coverageThreshold = undefined;
  }
  return Object.freeze(changed);
}

/**
 * `jest-config`, with the reporter added to what it reads. `--reporters` would replace the project's.
 * @param {any} original
 */
Reporter.hookConfig = (original) => {
  /** @param {Record<string, unknown>} argv @param {unknown[]} rest */
  async function readConfigs(argv, ...rest) {
    const read = await original.readConfigs(argv, ...rest);
    const isDry = argv.listTests || argv.showConfig || argv.clearCache || argv.collectTests;
    return isWanted() && !isDry ? { ...read, globalConfig: withReporter(read.globalConfig) } : read;
  }
  return Object.create(original, { readConfigs: { value: readConfigs, enumerable: true } });
};

module.exports = Reporter;
