import type { StorageApi } from '../../databricks/storage.ts';

/** Files and tables as far as they were there at `at`. `later` gains the times of those that came afterwards. */
export function pastStorage(storage: StorageApi, at: number, later: number[]): StorageApi {
  function wasThere({ modifiedAt = 0, isFolder }: { modifiedAt?: number; isFolder?: boolean }): boolean {
    // A folder's own time says nothing of what it held.
    if (isFolder || modifiedAt <= at) return true;
    later.push(modifiedAt);
    return false;
  }
  const unlessLater = <T extends { modifiedAt?: number }>(found: T | undefined) =>
    found && wasThere(found) ? found : undefined;
  return {
    externalVolumes: storage.externalVolumes,
    externalLocations: storage.externalLocations,
    list: async (store, folder) => (await storage.list(store, folder))?.filter(wasThere),
    status: async (store, path) => unlessLater(await storage.status(store, path)),
    async table(parts) {
      const found = unlessLater(await storage.table(parts));
      // Its statistics are today's.
      return found && { ...found, rows: undefined };
    },
  };
}
