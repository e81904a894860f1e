/** A word as a POSIX shell has to be given it. */
export const quoted = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

const WHOLE_COMMANDS = [
  /[a-z]+ (?:\d+|RUN)/,
  /[a-z-]+ --job (?:\d+|JOB)/,
  /revoke [\da-f]+/,
  /status|export|remembered/,
].map(({ source }) => source);

/** In backticks, and whole: one that only names a command, such as `tuckpoint check`, is left alone. */
const QUOTED_COMMAND = new RegExp(`(?<=\`)tuckpoint (?:${WHOLE_COMMANDS.join('|')})(?: --[a-z]+)*(?=\`)`, 'g');

/** Advice is written where `--stack` and `-p` are not known. Without them its command would go to another ledger. */
export function withFlags(advice: string, flags: readonly string[] = []): string {
  const added = flags.map((word) => ` ${quoted(word)}`).join('');
  return advice.replace(QUOTED_COMMAND, (command) => (command.endsWith(added) ? command : command + added));
}
