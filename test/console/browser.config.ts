import { defineConfig } from 'vitest/config';
import { settings } from '../../vitest.config.ts';

// These need Chromium, so `npm test` leaves them out. Each worker keeps one browser for all of its files.
export default defineConfig({
  test: {
    ...settings,
    include: ['test/console/*.browser.ts'],
    testTimeout: 120_000,
    isolate: false,
    experimental: { viteModuleRunner: false },
  },
});
