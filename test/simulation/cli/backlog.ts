import { remove, type Removal } from './removals.ts';

// Plays the scene of a failing backlog, without the safeguard that is named, and prints what came of it.
await remove(process.argv[2] as Removal);
const { playFailingBacklog } = await import('../backlog-scene.ts');
console.log(JSON.stringify(await playFailingBacklog()));
