/** @import { HeldKey } from "./key.js" */

/**
 * Where one key is held.
 * @typedef {object} Slot
 * @property {() => Promise<HeldKey | undefined>} get
 * @property {(next: HeldKey | undefined, replacing?: string) => Promise<void>} set
 *   With `replacing`, it does nothing unless the key of that keyid is still the one held.
 */

/**
 * @param {HeldKey} [held]
 * @returns {Slot}
 */
export function memorySlot(held) {
  return {
    get: async () => held,
    async set(next, replacing) {
      if (!replacing || held?.keyid === replacing) held = next;
    },
  };
}

const STORE = "keys";

/**
 * Holds the key in IndexedDB, or in memory where that is absent or forbidden.
 * Each request reads it, so that a login or logout in one tab holds for all.
 * @param {string} name
 * @returns {Slot}
 */
export function durableSlot(name) {
  const fallback = memorySlot();
  /** @type {Promise<IDBDatabase | undefined> | undefined} */
  let opening;
  const open = () => (opening ??= openDatabase(() => (opening = undefined)).catch(() => undefined));

  return {
    async get() {
      const database = await open();
      if (!database) return fallback.get();
      return (await transact(database, "readonly", (keys) => keys.get(name))).result;
    },
    async set(next, replacing) {
      const database = await open();
      if (!database) return fallback.set(next, replacing);
      await transact(database, "readwrite", (keys) => {
        const held = keys.get(name);
        held.onsuccess = () => {
          if (replacing && held.result?.keyid !== replacing) return;
          if (next) keys.put(next, name);
          else keys.delete(name);
        };
      });
    },
  };
}

/**
 * @param {() => void} onClose Called when the site's data is cleared, or the browser drops the connection.
 * @returns {Promise<IDBDatabase>}
 */
function openDatabase(onClose) {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open("opaqueid", 1);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE);
    request.onerror = () => reject(request.error);
    request.onsuccess = () => {
      const database = request.result;
      database.onclose = database.onversionchange = () => {
        database.close();
        onClose();
      };
      resolve(database);
    };
  });
}

/**
 * @template T
 * @param {IDBDatabase} database
 * @param {IDBTransactionMode} mode
 * @param {(keys: IDBObjectStore) => T} work
 * @returns {Promise<T>} What work returned, once the transaction is complete.
 */
function transact(database, mode, work) {
  return new Promise((resolve, reject) => {
    const transaction = database.transaction(STORE, mode);
    const result = work(transaction.objectStore(STORE));
    transaction.oncomplete = () => resolve(result);
    transaction.onabort = () => reject(transaction.error);
  });
}
