export const isGlob = (pattern: string): boolean => /[*?]/.test(pattern);

/**
 * Only `*` and `?` are special: job names are full of brackets and slashes. A mismatch goes back to the latest `*`
 * alone. A regular expression would retry every earlier one too, which takes years for `*a*a*a*a*a*a*a*a*a*a*b`.
 */
export function matchesGlob(pattern: string, name: string): boolean {
  let [inPattern, inName] = [0, 0];
  let [afterStar, starEnd] = [-1, 0];
  while (inName < name.length) {
    const wanted = pattern[inPattern];
    if (wanted === '*') {
      afterStar = ++inPattern;
      starEnd = inName;
    } else if (wanted === '?' || wanted === name[inName]) {
      inPattern += 1;
      inName += 1;
    } else if (afterStar >= 0) {
      inPattern = afterStar;
      inName = ++starEnd;
    } else return false;
  }
  while (pattern[inPattern] === '*') inPattern += 1;
  return inPattern === pattern.length;
}
