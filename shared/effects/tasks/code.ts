import type { Reading } from '../effect.ts';
import { readEffects } from '../read.ts';
import { orUnreadable, Unreadable, type Entry, type TaskCode } from '../task-code.ts';
import { computeOf, workspaceOf } from './compute.ts';
import type { TaskToRead } from './input.ts';
import { listedParameters, namedParameters, wheelArguments } from './parameters.ts';
import { codePath } from './paths.ts';
import { bySettings, notOpened } from './readings.ts';
import { References } from './references.ts';
import { recordOf, textOf } from './settings.ts';

// The kinds of task that run one notebook, file, function or query.

function read(toRead: TaskToRead, references: References, entry: Entry, more: Partial<TaskCode> = {}): Reading {
  const { root, harmlessModules } = toRead;
  const code = { entry, parameters: {}, root, harmlessModules, ...computeOf(toRead, references), ...more };
  return readEffects(code, workspaceOf(toRead));
}

export const withoutCheckout = (toRead: TaskToRead): Reading =>
  bySettings(toRead, 'unknown', 'runs code from Git that cannot be read');

export function readNotebook(toRead: TaskToRead): Reading {
  const { own, root, notebook } = toRead;
  const references = new References(toRead);
  const path = codePath(references.fill(textOf(own.notebook_path)), own.source, root);
  if (!path) return withoutCheckout(toRead);
  const parameters = namedParameters(toRead, references, 'base_parameters', 'notebook_params');
  return read(toRead, references, { kind: 'notebook', path, notebook }, { parameters });
}

export function readPythonFile(toRead: TaskToRead): Reading {
  const references = new References(toRead);
  const path = codePath(references.fill(textOf(toRead.own.python_file)), toRead.own.source, toRead.root);
  if (!path) return withoutCheckout(toRead);
  const argv = listedParameters(toRead, references, 'parameters', 'python_params');
  return read(toRead, references, { kind: 'python', path, argv });
}

export function readWheel(toRead: TaskToRead): Reading {
  const references = new References(toRead);
  const [packageName, entryPoint] = [textOf(toRead.own.package_name), textOf(toRead.own.entry_point)];
  return read(toRead, references, {
    kind: 'wheel',
    packageName,
    entryPoint,
    argv: wheelArguments(toRead, references),
  });
}

export function readSql(toRead: TaskToRead): Reading {
  const { own, root, workspace } = toRead;
  const references = new References(toRead);
  const parameters = namedParameters(toRead, references, 'parameters', 'sql_params');
  if (own.file) {
    const file = recordOf(own.file);
    const path = codePath(references.fill(textOf(file.path)), file.source, root);
    return path ? read(toRead, references, { kind: 'sql', path }, { parameters }) : withoutCheckout(toRead);
  }
  const id = textOf(recordOf(own.query).query_id);
  const query = orUnreadable(() => workspace.query(id)) ?? new Unreadable('it is not there');
  if (query instanceof Unreadable) return notOpened(toRead, 'has a query', query);
  const { text, catalog, schema } = query;
  return read(toRead, references, { kind: 'sql', path: `query ${id}`, text }, { parameters, catalog, schema });
}
