import path from 'node:path';
import { installPython, PEERS, run } from '../test/interop/support/install.js';

installPython();
const ruff = path.join(PEERS, 'venv/bin/ruff');
run(ruff, 'check', 'bench', 'test');
run(ruff, 'format', '--check', 'bench', 'test');
