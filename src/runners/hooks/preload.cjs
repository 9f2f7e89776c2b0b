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

// Many programs start jest as a library, so it is known by what it loads.
function watchForJest() {
  const load = Module._load;
  /** @param {string} request @param {unknown[]} rest */
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    return request === 'jest-config' ? require('./jest.cjs').hookConfig(loaded) : loaded;
  };
}

function hook() {
  if (process.env.ALFRED_WORKER_OF === directory && process.env.NODE_TEST_CONTEXT) {
    require('./node_test.cjs').hookFile();
  } else if (process.env.ALFRED_READING === directory) {
    const main = mainFile();
    if (process.execArgv.includes('--test')) {
      require('./node_test.cjs').hookRunner();
    } else if (/\/vitest\/(vitest\.mjs|dist\/cli\.js)$/.test(main)) {
      require('./vitest.cjs').hook();
    } else if (/\/mocha\/(bin\/_?mocha(\.js)?|lib\/cli\/cli\.js)$/.test(main)) {
      require('./mocha.cjs').hook();
    } else {
      watchForJest();
    }
  }
}

if (require('worker_threads').isMainThread) {
  hook();
}
