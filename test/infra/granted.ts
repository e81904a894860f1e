const read = [
  'workspaces',
  'policy',
  'runStatus',
  'plan',
  'watch',
  'status',
  'show',
  'history',
  'remembered',
  'previewAnswers',
  'runOutcomes',
];
const repair = [...read, 'repair'];
const approve = [
  ...repair,
  'approve',
  'catchUp',
  'reject',
  'answerHolds',
  'rollback',
  'pause',
  'resume',
  'revoke',
  'audit',
];
const launch = [...repair, 'launch', 'cancel'];

/** The operations that each grant opens. It is written out, so that a change in the table of operations shows. */
export const GRANTED = { read, repair, approve, launch };
