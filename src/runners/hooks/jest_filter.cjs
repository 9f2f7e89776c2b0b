// Tells jest which test files to load.
'use strict';

const { selection } = require('./journal.cjs');

/** @param {string[]} files */
module.exports = (files) => {
  const wanted = selection('jest');
  const kept = wanted ? files.filter(wanted.holds) : files;
  // jest 30 wants paths, and earlier versions objects.
  return { filtered: [...kept, ...kept.map((test) => ({ test }))] };
};
