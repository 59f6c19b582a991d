// Small settings that the browser remembers. If it refuses to store them, the page still works.

function store(storage) {
  return {
    get(key) {
      try {
        return JSON.parse(storage().getItem(key));
      } catch {
        return null;
      }
    },
    set(key, value) {
      try {
        storage().setItem(key, JSON.stringify(value));
      } catch {
        // storage is full or switched off
      }
    },
  };
}

export const preferences = store(() => localStorage);

/** Drafts last as long as the tab. */
export const drafts = store(() => sessionStorage);
