import { defineConfig } from "vitest/config";

// The long limits are for tests that first compile Go with a cold cache.
const limits = { testTimeout: 180_000, hookTimeout: 600_000 };

export default defineConfig({
  test: {
    projects: [
      { test: { name: "unit", include: ["test/*.test.ts"], ...limits } },
      {
        test: {
          name: "browser",
          include: ["test/browser/*.test.ts"],
          globalSetup: "test/browser/setup.ts",
          fileParallelism: false,
          expect: { poll: { timeout: 60_000, interval: 100 } },
          ...limits,
        },
      },
    ],
  },
});
