// A hook for Node.js's loader. It hands vitest's main class, which is not exported, to `vitest.cjs`.
'use strict';

const LISTENER = 'alfred.vitest';

/** @param {string} url @param {{source?: string}} loaded */
function exposed(url, loaded) {
  if (!/\/vitest\/dist\/.*(cli-api|vendor[-/]node\.)/.test(url) || !loaded.source) {
    return loaded;
  }
  const source = Buffer.from(loaded.source).toString();
  if (!/^class Vitest \{/m.test(source)) {
    return loaded;
  }
  return { ...loaded, source: `${source}\nglobalThis[Symbol.for('${LISTENER}')]?.(Vitest);\n` };
}

/** @param {string} url @param {object} context @param {Function} next */
async function load(url, context, next) {
  return exposed(url, await next(url, context));
}

module.exports = { LISTENER, exposed, load };
