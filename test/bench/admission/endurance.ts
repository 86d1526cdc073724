import { peakMegabytes, printTable } from '../measure.ts';
import type { Load } from './load.ts';
import { Stage } from './stage.ts';

const SERVICES = ['admission', 'policy', 'audit'];
const REVIEWS = 500_000;
const STRETCHES = 5;
/** The default of --max-in-flight. */
const CAPACITY = 512;
const FLOODS = 6;

export const memory = (load: Load) =>
  Stage.open(async (stage) => {
    const contenders = [await stage.mutations(), await stage.validations()];
    const count = REVIEWS / STRETCHES / contenders.length;
    const stretch = async () => {
      for (const { work, settle } of contenders)
        await load.rate({ work: { ...work, count, milliseconds: 600_000 }, settle });
    };
    const rows = [['Peak resident MB, by review', ...SERVICES]];
    while (rows.length <= STRETCHES) {
      const running = stretch();
      const peaks = await Promise.all(
        SERVICES.map((name) => peakMegabytes(stage.sandbox.child(name).pid, running)),
      );
      rows.push([((rows.length * REVIEWS) / STRETCHES).toLocaleString('en'), ...peaks]);
    }
    printTable(rows);
  });

export const overload = (load: Load) =>
  Stage.open(async (stage) => {
    const usual = await stage.mutations();
    await load.rate(usual);
    const before = await load.rate(usual);
    for (let round = 1; round <= FLOODS; round++) {
      const flood = load.run({ ...usual.work, connections: 10 * CAPACITY, milliseconds: 5000 });
      const peak = await peakMegabytes(stage.sandbox.child('admission').pid, flood);
      const { admitted, refused } = await flood;
      if (!refused.Overloaded) throw new Error('nothing was shed');
      console.log(
        `Flood ${round}, ${10 * CAPACITY} connections: ${admitted} admitted, refused ${JSON.stringify(refused)}, ${peak} MB`,
      );
    }
    await load.rate(usual);
    console.log(
      `Reviews a second: ${Math.round(before)} before, and ${Math.round(await load.rate(usual))} after, with none refused`,
    );
  });
