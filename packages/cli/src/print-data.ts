import { toYaml } from '@pillion/manifests';

export function printData(data: object, format: 'json' | 'yaml'): void {
  process.stdout.write(format === 'json' ? `${JSON.stringify(data, null, 2)}\n` : toYaml(data));
}
