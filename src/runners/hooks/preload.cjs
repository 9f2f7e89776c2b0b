// Loaded into every Node.js process of a command whose tests alfred reads. It hooks the runners.
'use strict';

const fs = require('fs');
/** @type {any} */
const Module = require('module');
const path = require('path');

const directory = path.dirname(__dirname);

function mainFile() {
  try {
    return fs.realpathSync(process.argv[1]);
  } catch {
    return '';
  }
}

const JEST_MODULES = /^jest-config$|^@jest\/reporters$|\/coverage_reporter$|jest-circus\/(build\/)?runner(\.js)?$/;

// Many programs start jest as a library, so it is known by what it loads.
function watchForJest() {
  const load = Module._load;
  /** @param {string} request @param {unknown[]} rest */
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    return JEST_MODULES.test(request) ? require('./jest.cjs').hookModule(request, loaded) : loaded;
  };
}

/** @param {string} runner */
function isWorkerOf(runner) {
  return process.env.ALFRED_NODE_WORKER?.startsWith(`${runner} ${directory}/`);
}

/** @param {string} main */
function isFormatCheck(main) {
  const checks = process.argv.some((word) => ['--check', '-c', '--list-different', '-l'].includes(word));
  return checks && /\/prettier\/bin[/-]prettier\.c?js$/.test(main);
}

/** @param {string} main */
function isLinter(main) {
  return /\/node_modules\/(eslint|xo|standard|oxlint|@biomejs\/biome)\//.test(main) || isFormatCheck(main);
}

function hook() {
  if (isWorkerOf('tap') && process.env.NODE_TEST_CONTEXT) {
    require('./node_test.cjs').hookFile();
  } else if (isWorkerOf('mocha') && /\/mocha\/lib\/nodejs\/worker\.c?js$/.test(mainFile())) {
    require('./mocha.cjs').hookWorker();
  } else if (process.env.ALFRED_READING === directory) {
    const main = mainFile();
    if (process.execArgv.includes('--test')) {
      require('./node_test.cjs').hookRunner();
    } else if (/\/vitest\/(vitest\.mjs|dist\/cli\.js)$/.test(main)) {
      require('./vitest.cjs').hook();
    } else if (/\/mocha\/(bin\/_?mocha(\.js)?|lib\/cli\/cli\.js)$/.test(main)) {
      require('./mocha.cjs').hook();
    } else if (isFormatCheck(main) && fs.existsSync(path.join(directory, 'unformatted'))) {
      // Code with probes in it is not formatted.
      process.exit(0);
    } else if (isLinter(main) && fs.existsSync(path.join(directory, 'select/file'))) {
      // The style of one file must not keep a script from getting to its tests.
      process.exit(0);
    } else {
      watchForJest();
    }
  }
}

// jest's workers may be threads.
if (isWorkerOf('jest') && process.env.JEST_WORKER_ID) {
  watchForJest();
} else if (require('worker_threads').isMainThread) {
  hook();
}
