import input from '@inquirer/input';
import select from '@inquirer/select';
import { withRisk, type HoldSummary } from '../../shared/notify/next-steps.ts';

/** Asks what to do about a hold. Enter alone changes nothing. */
export async function askAboutHold(hold: HoldSummary, signal: AbortSignal) {
  const rollback = {
    value: 'rollback',
    name: withRisk('Roll back and repair', hold.riskAfterRollback),
    description: 'First undoes the writes above.',
  } as const;
  const context = { signal, output: process.stderr };
  const action = await select<'repair' | 'rollback' | 'reject' | 'later'>(
    {
      message: 'What should happen to this run?',
      default: 'later',
      choices: [
        {
          value: 'repair',
          name: withRisk(
            hold.resumesRollback ? 'Roll back as approved earlier, and repair' : 'Repair anyway',
            hold.risk,
          ),
          description: 'Accepts the reasons above. A new one holds it again.',
        },
        ...(hold.canRollBack ? [rollback] : []),
        { value: 'reject', name: 'Reject', description: 'Ends the hold. The run stays failed.' },
        { value: 'later', name: 'Decide later', description: 'Keeps the hold, and prints the commands for it.' },
      ],
    },
    context,
  );
  if (action === 'later') return { action };
  const validate = (text: string) => text.length <= 2000 || 'At most 2,000 characters.';
  const note = await input({ message: 'Why, for the record (optional):', validate }, context);
  return { action, note: note.trim() || undefined };
}
