// `pillion inject --policy`, bundled by itself: see ../launcher.ts.
import * as inject from '../commands/inject.ts';
import { runProgram } from '../program.ts';

void runProgram({ inject: () => Promise.resolve(inject) });
