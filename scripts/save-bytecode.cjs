// Runs the built command with this script's arguments, and saves the bytecode of all that has run.
const { writeFileSync } = require('node:fs');
const { bytecodeFile, script } = require('../dist/cli.cjs');

process.on('exit', () => writeFileSync(bytecodeFile, script.createCachedData()));
