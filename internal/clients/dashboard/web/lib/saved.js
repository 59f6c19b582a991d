// Small things that the browser remembers. It may refuse to, which costs only the convenience.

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
