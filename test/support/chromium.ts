import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

export function launchChromium() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)),
  );
  const executablePath = process.env.CHROME_PATH || onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error('This needs Chromium. Put it on PATH, or set CHROME_PATH.');
  return chromium.launch({ executablePath });
}
