import { writeFileSync } from 'node:fs';
import { generatedFiles } from '../packages/api/src/crd/generate.ts';

for (const [path, text] of Object.entries(generatedFiles())) writeFileSync(path, text);
