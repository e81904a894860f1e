import type { Facts } from '../../decide/facts.ts';
import type { FileHistory } from './file-versions.ts';
import type { InputContext } from './inputs.ts';
import type { Readings } from './readings.ts';

export interface CodeContext extends InputContext {
  readings: Readings;
  files: FileHistory;
  edits: Facts['edits'];
}
